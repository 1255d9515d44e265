export const View = ({ name }: Props) => <p>function inText() {name}</p>;
