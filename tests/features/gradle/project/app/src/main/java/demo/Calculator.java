package demo;

public class Calculator {
    public int add(int a, int b) {
        return a + b;
    }

    public int divide(int a, int b) {
        return b == 0 ? 0 : a / b;
    }

    public int negate(int a) {
        return -a;
    }
}
