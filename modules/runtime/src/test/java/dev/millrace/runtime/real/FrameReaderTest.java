package dev.millrace.runtime.real;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.embedded.EmbeddedChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FrameReaderTest {
    private static final int LIMIT_BYTES = 100 << 20;

    private final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(true);
    private final EmbeddedChannel channel = new EmbeddedChannel(new FrameReader(LIMIT_BYTES));
    private final SplittableRandom random = new SplittableRandom(1);
    private final ByteBuf wire = Unpooled.buffer();
    private final List<ByteBuf> sent = new ArrayList<>();

    @BeforeEach
    void countMemory() {
        channel.config().setAllocator(allocator);
    }

    @AfterEach
    void nothingLeaks() {
        channel.finishAndReleaseAll();
        assertThat(usedBytes()).isZero();
    }

    private long usedBytes() {
        return allocator.metric().usedDirectMemory();
    }

    private void send(int length) {
        byte[] frame = new byte[length];
        random.nextBytes(frame);
        wire.writeInt(length).writeBytes(frame);
        sent.add(Unpooled.wrappedBuffer(frame));
    }

    /** Reads as a socket channel does, and returns the number of reads. */
    @SuppressWarnings("deprecation") // Handle is how channels reach their allocator.
    private int readWire(int bytesPerReadMax) {
        RecvByteBufAllocator.Handle handle =
                channel.config().getRecvByteBufAllocator().newHandle();
        int reads = 0;
        for (; wire.isReadable(); reads++) {
            ByteBuf into = handle.allocate(allocator);
            assertThat(into.isWritable()).isTrue();
            into.writeBytes(wire, Math.min(bytesPerReadMax, Math.min(into.writableBytes(), wire.readableBytes())));
            channel.writeInbound(into);
        }
        return reads;
    }

    private void assertAllArrived() {
        assertThat(channel.inboundMessages().stream().map(ByteBuf.class::cast).toList())
                .allMatch(ByteBuf::isDirect)
                .isEqualTo(sent);
    }

    @ParameterizedTest
    @ValueSource(ints = {1021, 4096, 32_771, 65_536, 100_003, Integer.MAX_VALUE})
    void framesSurviveAnyCutting(int bytesPerRead) {
        int[] edges = {0, 1, 32_764, 32_768, 32_769, 65_532, 65_533, 65_536, 131_072, 131_073, 131_076, 700_000};
        for (int i = 0; i < 60; i++) {
            send(random.nextBoolean() ? edges[random.nextInt(edges.length)] : random.nextInt(3000));
        }
        readWire(bytesPerRead);
        assertAllArrived();
    }

    @Test
    void aLengthMayArriveByteByByte() {
        send(3);
        send(0);
        send(33_000);
        send(2);
        readWire(1);
        assertAllArrived();
    }

    @Test
    void buffersOfTheChannelsOwnAreCopiedIn() {
        send(10);
        send(500_000);
        send(10);
        channel.writeInbound(wire);
        assertAllArrived();
    }

    @Test
    void manySmallFramesTakeOneReadAndPinOnlyTheirOwnBytes() {
        for (int i = 0; i < 500; i++) {
            send(100);
        }
        assertThat(readWire(Integer.MAX_VALUE)).isOne();
        assertThat(usedBytes()).isEqualTo(500 * 100);
    }

    @Test
    void aRunOfLargeFramesTakesOneReadEach() {
        send(1 << 20);
        readWire(Integer.MAX_VALUE);
        for (int i = 0; i < 5; i++) {
            send(1 << 20);
        }
        assertThat(readWire(Integer.MAX_VALUE)).isEqualTo(1 + 5);
        assertAllArrived();
    }

    @Test
    void aLyingLengthCostsLittle() {
        wire.writeInt(LIMIT_BYTES).writeZero(10);
        readWire(Integer.MAX_VALUE);
        assertThat(usedBytes()).isLessThan(256 << 10);
        wire.writeZero(1 << 20);
        readWire(Integer.MAX_VALUE);
        assertThat(usedBytes()).isLessThan(5 << 20);
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, Integer.MIN_VALUE, LIMIT_BYTES + 1, Integer.MAX_VALUE})
    void aBadLengthIsNamedAndEndsTheInput(int length) {
        send(5);
        wire.writeInt(length);
        assertThatThrownBy(() -> readWire(Integer.MAX_VALUE)).hasMessageContaining(Integer.toString(length));
        wire.writeInt(1).writeByte(1);
        readWire(Integer.MAX_VALUE);
        assertAllArrived();
    }
}
