import com.github.luben.zstd.ZstdOutputStream;
import com.sun.jna.Function;
import com.sun.jna.Memory;
import com.sun.jna.Structure;
import java.io.OutputStream;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Keeps args[1] handles of one library, and says what malloc has handed out for them. */
public final class NativeHandles {
    @Structure.FieldOrder("figures")
    public static final class Mallinfo extends Structure implements Structure.ByValue {
        public int[] figures = new int[10];
    }

    static final List<Object> open = new ArrayList<>();
    static final byte[] DATA = new byte[300_000];

    private NativeHandles() {}

    static long inUse() {
        Function function = Function.getFunction("c", "mallinfo");
        int[] figures = ((Mallinfo) function.invoke(Mallinfo.class, new Object[0])).figures;
        return figures[4] + figures[7];
    }

    static Object make(String library) throws Exception {
        if (library.equals("zstd")) {
            ZstdOutputStream stream = new ZstdOutputStream(OutputStream.nullOutputStream());
            stream.write(DATA);
            return stream;
        }
        if (library.equals("jna")) {
            Memory memory = new Memory(100_000);
            memory.write(0, DATA, 0, 100_000);
            return memory;
        }
        Connection connection = DriverManager.getConnection("jdbc:sqlite::memory:");
        try (Statement statement = connection.createStatement()) {
            statement.execute("create table blobs as select randomblob(500000)");
        }
        return connection;
    }

    public static void main(String[] args) throws Exception {
        new Random(1).nextBytes(DATA);
        open.add(make(args[0]));
        inUse();
        int count = Integer.parseInt(args[1]);
        long before = inUse();
        while (open.size() < count) {
            open.add(make(args[0]));
        }
        System.out.println("ready\n" + (inUse() - before) * count / (count - 1));
        Fixture.serve();
    }
}
