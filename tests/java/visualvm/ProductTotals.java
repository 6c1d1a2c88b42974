import java.io.File;
import java.util.Map;
import java.util.TreeMap;
import org.graalvm.visualvm.lib.jfluid.heap.Heap;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;
import org.graalvm.visualvm.lib.jfluid.heap.Instance;
import org.graalvm.visualvm.lib.jfluid.heap.JavaClass;

/** Prints the id, price and retained size of each product in a plain dump of Store. */
public final class ProductTotals {
    public static void main(String[] args) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(args[0]));
        Map<Long, Instance> products = new TreeMap<>();
        for (String name : new String[] {"Store$Product", "Store$Book"}) {
            JavaClass type = heap.getJavaClassByName(name);
            type.getInstances().forEach(each -> products.put(each.getInstanceId(), each));
        }
        products.forEach((id, each) -> System.out.println(
            "0x" + Long.toHexString(id) + " " + each.getValueOfField("price") + " "
            + each.getRetainedSize()));
    }
}
