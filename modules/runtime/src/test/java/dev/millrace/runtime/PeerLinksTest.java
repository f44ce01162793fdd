package dev.millrace.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import com.google.protobuf.ByteString;
import com.google.protobuf.BytesValue;
import com.google.protobuf.StringValue;
import dev.millrace.proto.peer.Handshake;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

class PeerLinksTest {
    private static final int PORT = 9000;

    private final Simulation sim = new Simulation(7);
    private final Machine one = sim.addMachine("one");
    private final Machine two = sim.addMachine("two");
    private final PeerLinks caller = new PeerLinks(one.loop(), one.network(), 1);
    private final Transcript dialling = new Transcript();
    private final Transcript accepting = new Transcript();
    private final Logger logger = (Logger) LoggerFactory.getLogger(PeerLinks.class);
    private final ListAppender<ILoggingEvent> logged = new ListAppender<>();
    private PeerLinks callee;

    @BeforeEach
    void start() throws IOException {
        logged.start();
        logger.addAppender(logged);
        logger.setAdditive(false);
        logger.setLevel(Level.WARN);
        startCallee();
    }

    @AfterEach
    void restoreLogger() {
        logger.detachAppender(logged);
        logger.setAdditive(true);
        logger.setLevel(null);
    }

    private void startCallee() throws IOException {
        callee = new PeerLinks(two.loop(), two.network(), 2);
        callee.listen(two.address(PORT));
        callee.accept(Lane.RAFT, StringValue.parser(), accepting);
    }

    private Peers.Dial dial(int peerId, Lane lane) {
        return caller.dial(peerId, two.address(PORT), lane, StringValue.parser(), dialling);
    }

    private Peers.Dial connect() {
        Peers.Dial dial = dial(2, Lane.RAFT);
        sim.runFor(100);
        assertThat(dialling.drain()).containsExactly("opened 2");
        assertThat(accepting.drain()).containsExactly("opened 1");
        return dial;
    }

    private List<String> logLines() {
        return logged.list.stream().map(ILoggingEvent::getFormattedMessage).toList();
    }

    @Test
    void framesArriveInOrderBothWays() {
        connect();
        ByteBuf body = Unpooled.copiedBuffer("x".repeat(10_000), UTF_8);
        IntStream.range(0, 100).forEach(i -> dialling.link.send(StringValue.of("n" + i)));
        accepting.link.send(StringValue.of(""), body);
        sim.runFor(100);

        assertThat(accepting.drain())
                .isEqualTo(IntStream.range(0, 100).mapToObj(i -> "n" + i + ":").toList());
        assertThat(dialling.drain()).containsExactly(":" + "x".repeat(10_000));
        assertThat(body.refCnt()).isZero();
    }

    @Test
    void aNodeMayDialItself() {
        callee.dial(2, two.address(PORT), Lane.RAFT, StringValue.parser(), dialling);
        sim.runFor(100);
        assertThat(dialling.drain()).containsExactly("opened 2");
    }

    @Test
    void aLaneIsTurnedAwayQuietlyUntilItIsAccepted() {
        dial(2, Lane.CONTROL);
        sim.runFor(60_000);
        assertThat(dialling.drain()).isEmpty();
        assertThat(logLines()).isEmpty();

        callee.accept(Lane.CONTROL, StringValue.parser(), accepting);
        sim.runFor(300);
        assertThat(dialling.drain()).containsExactly("opened 2");
    }

    @Test
    void theWrongNodeIsRefusedWithOneLineOnEachSide() {
        dial(3, Lane.RAFT);
        sim.runFor(10_000);
        assertThat(dialling.drain()).isEmpty();
        assertThat(accepting.drain()).isEmpty();
        assertThat(logLines())
                .satisfiesExactly(
                        line -> assertThat(line).contains("it wants node 3 and this is node 2"),
                        line -> assertThat(line).contains("it is node 2, not node 3"));
    }

    @Test
    void anotherClusterIsDroppedOnceBothSidesKnowTheirs() {
        caller.setClusterId("red");
        connect();
        callee.setClusterId("blue");
        sim.runFor(5_000);
        assertThat(dialling.drain()).containsExactly("closed 2");
        assertThat(logLines()).hasSize(2).allMatch(line -> line.contains("'red'") && line.contains("'blue'"));
    }

    @Test
    void anotherProtocolVersionIsRefused() {
        byte[] handshake = Handshake.newBuilder().setProtocolVersion(99).build().toByteArray();
        byte[] frame = ByteBuffer.allocate(4 + handshake.length)
                .putInt(handshake.length)
                .put(handshake)
                .array();
        assertThat(isHungUpOnAfterSending(frame, 100)).isTrue();
        assertThat(logLines()).singleElement().asString().contains("peer protocol 99");
    }

    @Test
    void aStrangerGetsLittleRoomAndLittleTime() {
        assertThat(isHungUpOnAfterSending(new byte[Network.FIRST_FRAME_BYTES_MAX + 1], 100))
                .isTrue();
        assertThat(isHungUpOnAfterSending(new byte[] {0, 0, 1, 0, 1}, 100)).isTrue();
        assertThat(isHungUpOnAfterSending(new byte[0], 2_000)).isFalse();
        assertThat(isHungUpOnAfterSending(new byte[0], 3_100)).isTrue();
        assertThat(accepting.drain()).isEmpty();
    }

    private boolean isHungUpOnAfterSending(byte[] frame, long waitMs) {
        List<String> closes = new ArrayList<>();
        Network.Receiver receiver = new Network.Receiver() {
            @Override
            public void received(ByteBuf answer) {}

            @Override
            public void closed() {
                closes.add("closed");
            }
        };
        one.network()
                .connect(
                        two.address(PORT),
                        100,
                        connection -> {
                            connection.send(frame, Unpooled.EMPTY_BUFFER);
                            return receiver;
                        },
                        failure -> {});
        return sim.tryRunUntil(() -> !closes.isEmpty(), waitMs);
    }

    @Test
    void aHeaderThatDoesNotParseClosesOnlyTheLink() {
        connect();
        dialling.link.send(BytesValue.of(ByteString.fromHex("ff")));
        dialling.link.send(StringValue.of("after"));
        sim.runFor(100);
        assertThat(accepting.drain()).containsExactly("closed 1", "opened 1");
    }

    @Test
    void aListenerThatThrowsStopsItsNode() {
        callee.accept(Lane.RAFT, StringValue.parser(), new Transcript() {
            @Override
            public void received(Link from, StringValue header, ByteBuf body) {
                throw new IllegalStateException("bug");
            }
        });
        dial(2, Lane.RAFT);
        sim.runFor(100);
        dialling.link.send(StringValue.of("x"));
        assertThatThrownBy(() -> sim.runFor(100)).hasRootCauseMessage("bug");
        assertThat(two.isUp()).isFalse();
    }

    @Test
    void aKilledPeerIsSeenAsRefusedAtOnceAndFoundAgain() throws IOException {
        connect();
        two.kill();
        sim.runFor(20);
        assertThat(dialling.drain()).containsExactly("closed 2", "refused 2");
        sim.runFor(1_000);
        assertThat(dialling.drain()).hasSizeBetween(18, 20);
        sim.runFor(10_000);
        dialling.drain();
        sim.runFor(10_000);
        assertThat(dialling.drain()).hasSizeBetween(39, 40);

        two.restart();
        startCallee();
        sim.runFor(270);
        assertThat(dialling.drain()).containsExactly("opened 2");
    }

    @Test
    void aPeerThatLostPowerIsRedialledThoughItSendsNoReset() throws IOException {
        connect();
        two.cutPower();
        sim.runFor(500);
        two.restart();
        startCallee();
        sim.runFor(3_500);
        assertThat(dialling.drain()).containsExactly("closed 2", "opened 2");
    }

    @Test
    void aPartitionIsNeverTakenForARefusal() {
        connect();
        sim.partitionOneWay(two, one);
        sim.runFor(10_000);
        assertThat(dialling.drain()).containsExactly("closed 2");
        sim.heal();
        sim.runFor(1_000);
        assertThat(dialling.drain()).containsExactly("opened 2");
    }

    @Test
    void anIdleLinkStaysOpenEvenWhenBothEndsPause() {
        connect();
        sim.runFor(60_000);
        one.pause(30_000);
        two.pause(30_000);
        sim.runFor(60_000);
        assertThat(dialling.drain()).isEmpty();
    }

    @Test
    void aResetLinkIsRedialledAtOnce() {
        connect();
        sim.resetConnections(one, two);
        sim.runFor(20);
        assertThat(dialling.drain()).containsExactly("closed 2", "opened 2");
    }

    @Test
    void aCancelledDialHearsItsCloseAndNothingElse() {
        Peers.Dial dial = connect();
        accepting.link.send(StringValue.of("late"));
        dial.cancel();
        assertThat(dialling.drain()).isEmpty();
        sim.runFor(5_000);
        assertThat(dialling.drain()).containsExactly("closed 2");
    }

    @Test
    void closingFreesThePortAndSilencesListeners() {
        connect();
        callee.close();
        sim.runFor(20);
        assertThat(dialling.drain()).containsExactly("closed 2", "refused 2");
        assertThat(accepting.drain()).isEmpty();
    }

    @Test
    void aProbeReportsOnlyARefusal() {
        List<String> refusals = new ArrayList<>();
        probe(refusals, "listening");
        two.pause(5_000);
        probe(refusals, "paused");
        two.kill();
        probe(refusals, "killed");
        two.cutPower();
        probe(refusals, "dark");
        assertThat(refusals).containsExactly("killed");
    }

    private void probe(List<String> refusals, String state) {
        caller.probe(two.address(PORT), () -> refusals.add(state));
        sim.runFor(1_000);
    }
}
