import java.io.File;
import java.util.Iterator;
import org.graalvm.visualvm.lib.jfluid.heap.GCRoot;
import org.graalvm.visualvm.lib.jfluid.heap.Heap;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;
import org.graalvm.visualvm.lib.jfluid.heap.Instance;
import org.graalvm.visualvm.lib.jfluid.heap.ThreadObjectGCRoot;

/** Prints what VisualVM's heap library finds in a plain dump of Sample, as key=value lines. */
public final class SecondReader {
    public static void main(String[] args) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(args[0]));
        long objects = 0;
        for (Iterator<Instance> all = heap.getAllInstancesIterator(); all.hasNext(); objects++) {
            all.next().getFieldValues();
        }
        long frames = 0;
        for (GCRoot root : heap.getGCRoots()) {
            if (root instanceof ThreadObjectGCRoot) {
                StackTraceElement[] trace = ((ThreadObjectGCRoot) root).getStackTrace();
                frames += trace == null ? 0 : trace.length;
            }
        }
        Instance derived = heap.getJavaClassByName("Sample$Derived").getInstances().get(0);
        Instance chain =
            (Instance) heap.getJavaClassByName("Sample").getValueOfStaticField("chain");
        System.out.println("classes=" + heap.getAllClasses().size());
        System.out.println("objects=" + objects);
        System.out.println("frames=" + frames);
        System.out.println("large=" + derived.getValueOfField("large"));
        System.out.println("rooted=" + (derived.getNearestGCRootPointer() != null));
        System.out.println("retained links=" + chain.getRetainedSize() / chain.getSize());
        System.out.println("class path=" + heap.getSystemProperties().get("java.class.path"));
    }
}
