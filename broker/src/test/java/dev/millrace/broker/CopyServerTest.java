package dev.millrace.broker;

import static dev.millrace.broker.ScriptedCluster.FIRST;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.MessageLite;
import dev.millrace.proto.peer.CopyAnswer;
import dev.millrace.proto.peer.CopyOutcome;
import dev.millrace.proto.peer.CopyRequest;
import dev.millrace.runtime.Link;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CopyServerTest {
    private static final int BATCHES = 50;

    private record Answer(CopyOutcome outcome, int bytes) {}

    private final List<Answer> answers = new ArrayList<>();
    private final Link link = new Link() {
        @Override
        public int peerId() {
            return 2;
        }

        @Override
        public void send(MessageLite header, ByteBuf body) {
            answers.add(new Answer(((CopyAnswer) header).getOutcome(), body.readableBytes()));
            body.release();
        }

        @Override
        public void close() {}
    };

    private ScriptedCluster cluster;
    private CopyServer server;

    @BeforeEach
    void fillPastTheCache() throws IOException {
        cluster = new ScriptedCluster(Map.of());
        for (int i = 0; i < BATCHES; i++) {
            cluster.append(1, "x".repeat(5_000)).await();
        }
        assertThat(cluster.node(1).log().isCached(0)).isFalse();
        server = new CopyServer(cluster.node(1).store.damage());
    }

    @Test
    void aRequestWithAnyNumbersIsAnsweredOnceAndGoodMeansSomeBatches() {
        long[] offsets = {Long.MIN_VALUE, -1, 0, 1, BATCHES - 1, BATCHES, Long.MAX_VALUE};
        for (long offset : offsets) {
            for (int maxBytes : new int[] {Integer.MIN_VALUE, -1, 0, Integer.MAX_VALUE}) {
                answers.clear();
                ask(offset, maxBytes);
                cluster.sim.runFor(20);
                boolean isHeld = offset >= 0 && offset < BATCHES;
                assertThat(answers)
                        .as("from %d within %d bytes", offset, maxBytes)
                        .singleElement()
                        .matches(answer -> isHeld == (answer.outcome == CopyOutcome.COPY_OUTCOME_GOOD))
                        .matches(answer -> isHeld == (answer.bytes > 0));
            }
        }
    }

    @Test
    void requestsPastTheLimitAreTurnedAwayAtOnce() {
        for (int i = 0; i < 20; i++) {
            ask(0, 1);
        }
        assertThat(answers).hasSize(12).allMatch(answer -> answer.outcome == CopyOutcome.COPY_OUTCOME_UNSPECIFIED);
        cluster.sim.runFor(100);
        assertThat(answers).hasSize(20);
    }

    private void ask(long offset, int maxBytes) {
        var request = CopyRequest.newBuilder()
                .setPartition(FIRST.toProto())
                .setOffset(offset)
                .setMaxBytes(maxBytes);
        server.received(link, request.build(), Unpooled.EMPTY_BUFFER);
    }
}
