import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.util.ArrayList;
import java.util.List;

/** Takes 64 MiB of Netty's buffers: pooled or unpooled ones that it keeps, or ones that it drops. */
public final class NettyBuffers {
    static final List<ByteBuf> unsent = new ArrayList<>();

    private NettyBuffers() {}

    public static void main(String[] args) throws Exception {
        ByteBufAllocator allocator = args[0].equals("unpooled")
            ? UnpooledByteBufAllocator.DEFAULT : PooledByteBufAllocator.DEFAULT;
        for (int i = 0; i < 1024; i++) {
            ByteBuf buffer = allocator.directBuffer(64 << 10);
            buffer.nioBuffer(0, 100);
            if (!args[0].equals("dropped")) {
                unsent.add(buffer);
            }
        }
        Fixture.serve();
    }
}
