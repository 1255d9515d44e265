// fn in_comment() {}
pub const LIMIT: &str = "fn in_string() {}";

#[derive(Debug)]
pub struct Shop<T> {
    pub name: T,
}

enum Colour { Red, Green(u8) }

trait Loader {
    fn load(&self) -> u8;
}

impl<T> Loader for Shop<T> {
    fn load(
        &self,
    ) -> u8 {
        let local = 1;
        local
    }
}

macro_rules! twice { ($x:expr) => { $x * 2 }; }
