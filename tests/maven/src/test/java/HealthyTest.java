import org.junit.Test;

public class HealthyTest {
    @Test
    public void passes() {}
}
