import java.util.ArrayList;
import java.util.List;
import org.junit.Test;

public class LeakingTest {
    @Test
    public void fillsTheHeap() {
        List<long[]> hoard = new ArrayList<>();
        while (true) {
            hoard.add(new long[8192]);
        }
    }
}
