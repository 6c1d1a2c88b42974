import java.io.File;
import org.graalvm.visualvm.lib.jfluid.heap.Heap;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;
import org.graalvm.visualvm.lib.jfluid.heap.Instance;
import org.graalvm.visualvm.lib.jfluid.heap.JavaClass;

/**
 * Prints what VisualVM's heap library computes for the plain dump args[0]: "NAME COUNT SHALLOW
 * RETAINED" for each class nested in Owners, and "ID RETAINED" for each further argument.
 */
public final class RetainedSizes {
    public static void main(String[] args) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(args[0]));
        for (JavaClass each : heap.getJavaClassesByRegExp("Owners\\$.*")) {
            if (each.getInstancesCount() > 0) {
                System.out.println(each.getName() + " " + each.getInstancesCount() + " "
                    + each.getAllInstancesSize() + " " + each.getRetainedSizeByClass());
            }
        }
        for (int i = 1; i < args.length; i++) {
            Instance object = heap.getInstanceByID(Long.decode(args[i]));
            System.out.println(args[i] + " " + object.getRetainedSize());
        }
    }
}
