package shop;

/** class InComment {} */
@Deprecated
public final class Shop<T> extends Base implements Runnable {
    private static final String NAME = "class InString {}";
    int low, high;

    public Shop(int low) {
        this.low = low;
    }

    @Override
    public <R> List<R> load(
            int count, // how many
            String name) throws IOException {
        int local = 1;
        return load(local, name);
    }

    enum Colour { RED, GREEN }

    interface Listener {
        void changed();
    }

    record Point(int x, int y) {}
}
