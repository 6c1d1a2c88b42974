import java.io.File;
import org.graalvm.visualvm.lib.jfluid.heap.Heap;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;

/**
 * Has VisualVM's heap library find the objects that retain most in the plain dump args[0]. Prints
 * "ready" before it opens the file, so that the JVM's start is not timed, and "done" after.
 */
public final class Biggest {
    public static void main(String[] args) throws Exception {
        System.out.println("ready");
        Heap heap = HeapFactory.createHeap(new File(args[0]));
        if (heap.getBiggestObjectsByRetainedSize(10).get(0).getRetainedSize() > 0) {
            System.out.println("done");
        }
    }
}
