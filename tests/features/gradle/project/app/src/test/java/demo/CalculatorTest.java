package demo;

import static org.junit.Assert.assertEquals;

import org.junit.Ignore;
import org.junit.Test;

public class CalculatorTest {
    @Test
    public void adds() {
        assertEquals(5, new Calculator().add(2, 3));
    }

    @Test
    public void divides() {
        assertEquals(0, new Calculator().divide(1, 0));
    }

    @Ignore
    @Test
    public void negates() {
        assertEquals(-1, new Calculator().negate(1));
    }
}
