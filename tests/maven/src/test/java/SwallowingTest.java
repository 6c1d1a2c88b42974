import java.nio.ByteBuffer;
import org.junit.Test;

public class SwallowingTest {
    @Test(expected = OutOfMemoryError.class)
    public void asksForTooLargeABuffer() {
        ByteBuffer.allocateDirect(8 << 20);
    }
}
