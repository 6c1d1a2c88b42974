import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;

/** A thread that has called C through the foreign function API, and waits in a callback. */
public class Upcall {
    static int compare(long left, long right) {
        return Gate.pass();
    }

    static void sort() {
        Held held = Gate.make("below-upcall");
        try {
            Linker linker = Linker.nativeLinker();
            var shape = FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.JAVA_LONG, ValueLayout.JAVA_LONG);
            MemorySegment comparator = linker.upcallStub(
                    MethodHandles.lookup().findStatic(Upcall.class, "compare", shape.toMethodType()),
                    shape, Arena.global());
            linker.downcallHandle(linker.defaultLookup().find("qsort").get(),
                    FunctionDescriptor.ofVoid(ValueLayout.ADDRESS, ValueLayout.JAVA_LONG,
                            ValueLayout.JAVA_LONG, ValueLayout.ADDRESS))
                    .invoke(Arena.global().allocate(16), 2L, 8L, comparator);
        } catch (Throwable failure) {
            throw new IllegalStateException(failure);
        }
        Gate.use(held);
    }

    public static void main(String[] arguments) throws Exception {
        Gate.closed = true;
        Fixture.awaitState(Fixture.start("sorting", Upcall::sort), Thread.State.WAITING);
        Fixture.serve();
    }
}
