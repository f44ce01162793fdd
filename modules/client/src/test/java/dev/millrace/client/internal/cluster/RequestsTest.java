package dev.millrace.client.internal.cluster;

import static dev.millrace.client.internal.cluster.ScriptedCluster.address;
import static dev.millrace.client.internal.cluster.ScriptedCluster.error;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.client.MillraceException;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.transport.ScriptedTransport.Exchange;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.DeleteTopicRequest;
import dev.millrace.proto.v1.DeleteTopicResponse;
import dev.millrace.proto.v1.FindOffsetsResponse;
import dev.millrace.proto.v1.LogServiceGrpc;
import dev.millrace.proto.v1.OffsetResult;
import dev.millrace.proto.v1.TopicServiceGrpc;
import io.grpc.MethodDescriptor;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RequestsTest {
    private final ScriptedCluster cluster = new ScriptedCluster();

    private CompletableFuture<DeleteTopicResponse> delete() {
        return cluster.requests.change(
                TopicServiceGrpc.getDeleteTopicMethod(), DeleteTopicRequest.getDefaultInstance());
    }

    private <Q, A> Exchange<Q, A> next(MethodDescriptor<Q, A> method) {
        cluster.transport.advance(100);
        return cluster.transport.openCalls(method).get(0);
    }

    @Test
    void aChangeIsNotSentToAFrozenNode() {
        cluster.freeze(1);
        var deleted = delete();
        cluster.transport.advance(1_500);

        assertThat(next(TopicServiceGrpc.getDeleteTopicMethod()).node).isEqualTo(address(2));
        assertThat(deleted).isNotDone();
        assertThat(cluster.transport.reconnected).containsExactly(address(1));
    }

    @Test
    void aNodeThatCannotReachTheControllerDoesNotGetTheNextChange() {
        var first = delete();
        next(TopicServiceGrpc.getDeleteTopicMethod())
                .end(error(ErrorCode.TIMED_OUT).toBuilder()
                        .setOutcomeUnknown(true)
                        .build());
        assertThatThrownBy(() -> cluster.await(first)).hasCauseInstanceOf(MillraceException.TimedOut.class);

        var second = delete();

        assertThat(next(TopicServiceGrpc.getDeleteTopicMethod()).node).isEqualTo(address(2));
        assertThat(second).isNotDone();
        assertThat(cluster.transport.reconnected).isEmpty();
    }

    @Test
    void aChangeIsSentAgainOnlyIfItWasRefused() {
        var deleted = delete();

        next(TopicServiceGrpc.getDeleteTopicMethod()).end(error(ErrorCode.NOT_CONTROLLER));
        next(TopicServiceGrpc.getDeleteTopicMethod()).breakOff();

        assertThatThrownBy(() -> cluster.await(deleted))
                .cause()
                .isInstanceOfSatisfying(
                        MillraceException.class,
                        e -> assertThat(e.isOutcomeUnknown()).isTrue());
    }

    @Test
    void aClusterThatNeverAnswersIsGivenUpOnWithTheCause() {
        IntStream.rangeClosed(1, 3).forEach(cluster::freeze);
        var deleted = delete();

        cluster.transport.advance(ScriptedCluster.REQUEST_TIMEOUT_MS);

        assertThatThrownBy(() -> cluster.await(deleted))
                .hasMessageContaining("no answer from node")
                .cause()
                .isInstanceOfSatisfying(
                        MillraceException.TimedOut.class,
                        e -> assertThat(e.isOutcomeUnknown()).isFalse());
    }

    @Test
    void anOffsetIsAskedForAgainUntilItsNewLeaderKnowsIt() {
        var partition = new TopicPartition("orders", 0);
        var found = new Offsets(cluster.requests).atTime(List.of(partition), 5);

        for (var result : List.of(
                OffsetResult.newBuilder().setError(error(ErrorCode.OFFSET_NOT_AVAILABLE)),
                OffsetResult.newBuilder().setOffset(40),
                OffsetResult.newBuilder())) {
            next(LogServiceGrpc.getFindOffsetsMethod())
                    .answer(FindOffsetsResponse.newBuilder().addResults(result).build());
        }

        assertThat(cluster.await(found)).containsExactly(Map.entry(partition, 40L));
    }
}
