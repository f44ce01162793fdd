package dev.millrace.runtime.real;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.StringValue;
import dev.millrace.proto.Address;
import dev.millrace.runtime.Lane;
import dev.millrace.runtime.Link;
import dev.millrace.runtime.PeerLinks;
import dev.millrace.runtime.Transcript;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import java.io.IOException;
import java.net.Socket;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class TcpNetworkTest {
    private final BlockingQueue<Throwable> failures = new LinkedBlockingQueue<>();
    private final NettyLoop loop = new NettyLoop("test", failures::add);
    private final PeerLinks caller = new PeerLinks(loop, new TcpNetwork(loop), 1);
    private final PeerLinks callee = new PeerLinks(loop, new TcpNetwork(loop), 2);
    private final Transcript dialling = new Transcript();
    private final Transcript accepting = new Transcript();
    private Address address;

    @BeforeEach
    void listen() throws Exception {
        address = onLoop(() -> {
            callee.accept(Lane.RAFT, StringValue.parser(), accepting);
            return callee.listen(new Address("127.0.0.1", 0));
        });
    }

    @AfterEach
    void close() {
        loop.close();
        assertThat(failures).isEmpty();
    }

    private <T> T onLoop(Callable<T> call) throws Exception {
        FutureTask<T> task = new FutureTask<>(call);
        loop.execute(task);
        return task.get();
    }

    private void connect(Address to) throws Exception {
        onLoop(() -> caller.dial(2, to, Lane.RAFT, StringValue.parser(), dialling));
        assertThat(dialling.events.take()).isEqualTo("opened 2");
        assertThat(accepting.events.take()).isEqualTo("opened 1");
    }

    @Test
    void smallAndLargeCompositeBodiesArriveWholeAndAreReleased() throws Exception {
        connect(address);
        String piece = "0123456789".repeat(100);
        ByteBuf shared = loop.allocator().directBuffer().writeBytes(piece.getBytes(UTF_8));
        int[] pieceCounts = {0, 1, 40, 5000, 2, 900, 900, 0};
        loop.execute(() -> {
            for (int count : pieceCounts) {
                CompositeByteBuf body = loop.allocator().compositeDirectBuffer(Integer.MAX_VALUE);
                for (int i = 0; i < count; i++) {
                    body.addComponent(true, shared.retainedSlice());
                }
                dialling.link.send(StringValue.of("n" + count), body);
            }
        });
        for (int count : pieceCounts) {
            assertThat(accepting.events.take()).isEqualTo("n" + count + ":" + piece.repeat(count));
        }
        boolean wasLastReference = onLoop(shared::release);
        assertThat(wasLastReference).isTrue();
    }

    @Test
    void aTaskThatQueuesItselfDoesNotStarveSockets() throws Exception {
        loop.execute(this::spin);
        connect(address);
        loop.execute(() -> dialling.link.send(StringValue.of("through")));
        assertThat(accepting.events.take()).isEqualTo("through:");
    }

    private void spin() {
        loop.execute(this::spin);
    }

    @Test
    void whatWasSentBeforeACloseArrivesAndThenThePortRefuses() throws Exception {
        connect(address);
        loop.execute(() -> {
            accepting.link.send(StringValue.of("bye"));
            callee.close();
        });
        assertThat(dialling.events.take()).isEqualTo("bye:");
        assertThat(dialling.events.take()).isEqualTo("closed 2");
        assertThat(dialling.events.take()).isEqualTo("refused 2");
        assertThat(onLoop(() -> new PeerLinks(loop, new TcpNetwork(loop), 2).listen(address)))
                .isEqualTo(address);
    }

    @Test
    void hostNamesAreResolved() throws Exception {
        connect(new Address("localhost", address.port()));
    }

    @Test
    void aBusyPortIsNamed() {
        assertThatThrownBy(() -> onLoop(() -> caller.listen(address)))
                .cause()
                .isInstanceOf(IOException.class)
                .hasMessageContaining("cannot listen on " + address);
    }

    @Test
    void anotherProtocolIsHungUpOn() throws Exception {
        try (Socket stranger = new Socket(address.host(), address.port())) {
            stranger.getOutputStream().write("GET / HTTP/1.1\r\n\r\n".getBytes(UTF_8));
            assertThat(stranger.getInputStream().read()).isEqualTo(-1);
        }
        connect(address);
    }

    @Test
    void aListenerThatThrowsStopsTheLoop() throws Exception {
        loop.execute(() -> caller.dial(2, address, Lane.RAFT, StringValue.parser(), new Transcript() {
            @Override
            public void opened(Link opened) {
                throw new IllegalStateException("bug");
            }
        }));
        assertThat(failures.take()).hasMessage("bug");
    }
}
