/* interface InComment {} */
export interface Item<T> extends Base {
  id: number;
  load(force: boolean): Promise<T>;
}

export type Price = number;
enum Colour { Red, Green = 2 }

@Component({ selector: "class InString {}" })
export abstract class Shop {
  private items: Item<string>[] = [];
  constructor(private readonly http: Http, plain: number) {}
  abstract total(): Price;
}

export function open(name: string): Shop {
  const local = 1;
}
