import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/**
 * Does little but allocate, below a stack of args[0] filters as a framework's would be. Prints
 * "ready", then answers each line of input by serving args[1] orders. The answer has, for one
 * order: its thread's CPU time in nanoseconds, and the bytes allocated.
 */
public final class Orders {
    static final Object[] recent = new Object[1024];

    static Object order(int number) {
        Map<String, List<String>> lines = new HashMap<>();
        for (int i = 0; i < 24; i++) {
            lines.computeIfAbsent("aisle-" + i % 6, aisle -> new ArrayList<>())
                .add("item-" + (number + i));
        }
        return recent[number % recent.length] = lines.toString().getBytes();
    }

    public static void main(String[] args) throws Exception {
        IntFunction<Object> handler = Orders::order;
        for (int i = Integer.parseInt(args[0]); i > 0; i--) {
            IntFunction<Object> inner = handler;
            handler = inner::apply;
        }
        int orders = Integer.parseInt(args[1]);
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long self = Thread.currentThread().getId();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        while (input.readLine() != null) {
            long bytes = threads.getThreadAllocatedBytes(self);
            long time = threads.getCurrentThreadCpuTime();
            for (int i = 0; i < orders; i++) {
                handler.apply(i);
            }
            time = threads.getCurrentThreadCpuTime() - time;
            bytes = threads.getThreadAllocatedBytes(self) - bytes;
            System.out.println((double) time / orders + " " + (double) bytes / orders);
        }
    }
}
