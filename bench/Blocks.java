import java.lang.reflect.Field;
import java.util.Random;
import sun.misc.Unsafe;

/** On request, takes args[0] MiB from malloc, in a list of blocks of args[1] bytes. */
public final class Blocks {
    static long list;

    private Blocks() {}

    /** Each block points to the one before it, and to a random earlier one. */
    static void take(Unsafe unsafe, int count, int size) {
        long[] blocks = new long[count];
        Random random = new Random(1);
        for (int i = 0; i < count; i++) {
            blocks[i] = unsafe.allocateMemory(size);
            unsafe.setMemory(blocks[i], size, (byte) 1);
            unsafe.putLong(blocks[i], list);
            unsafe.putLong(blocks[i] + 8, blocks[random.nextInt(i + 1)]);
            list = blocks[i];
        }
    }

    public static void main(String[] args) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        int size = Integer.parseInt(args[1]);
        System.out.println("ready");
        System.in.read();
        take((Unsafe) field.get(null), (int) ((Long.parseLong(args[0]) << 20) / (size + 16)), size);
        System.out.println("taken");
        System.in.read();
    }
}
