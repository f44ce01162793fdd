package dev.millrace.chaos.sim;

import dev.millrace.coordinator.OffsetsTopic;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.PartitionState;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import dev.millrace.service.Service;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A raw member's calls, made as a Kafka client makes them: it asks any broker for the coordinator, and stays with that
 * one until it is turned away or hears nothing. Answers are late at times, or lost.
 */
final class CoordinatorLine {
    private static final int CALLS_PER_LOST_ANSWER = 100;

    private final Seat seat;
    private final SimulatedCluster cluster;
    private @Nullable SimulatedNode coordinator;

    CoordinatorLine(Seat seat) {
        this.seat = seat;
        this.cluster = seat.group().cluster();
    }

    /** The callback runs once, later, on the member's loop. */
    <T> void call(long timeoutMs, BiConsumer<Service, Consumer<Result<T>>> request, Consumer<Result<T>> callback) {
        SimulatedNode node = coordinator != null && coordinator.hasJoined() ? coordinator : findCoordinator();
        coordinator = node;
        if (node == null) {
            Result<T> refusal = ErrorCode.COORDINATOR_NOT_AVAILABLE
                    .because("none was found")
                    .asResult();
            seat.loop().execute(() -> callback.accept(refusal));
            return;
        }
        var pending = new Pending<T>(timeoutMs, callback);
        Service service = node.service();
        service.loop().execute(() -> request.accept(service, pending::answer));
    }

    private @Nullable SimulatedNode findCoordinator() {
        MetadataImage image = cluster.anyBroker()
                .map(broker -> broker.node().metadata().image())
                .orElse(MetadataImage.EMPTY);
        var home = OffsetsTopic.partitionOf(seat.group().name(), image);
        PartitionState state = home.isOk() ? image.partition(home.value()) : null;
        if (state == null || state.leader() == PartitionState.NO_LEADER) {
            return null;
        }
        SimulatedNode leader = cluster.node(state.leader());
        return leader.hasJoined() ? leader : null;
    }

    private final class Pending<T> {
        private final Loop loop = seat.loop();
        private final Consumer<Result<T>> callback;
        private final Timer deadline;
        private boolean answered;
        private boolean over;

        Pending(long timeoutMs, Consumer<Result<T>> callback) {
            this.callback = callback;
            this.deadline = loop.schedule(
                    timeoutMs,
                    () -> end(ErrorCode.TIMED_OUT.because("no answer").asResult()));
        }

        /** On the node's loop. */
        void answer(Result<T> result) {
            if (answered) {
                throw new AssertionError(seat.name() + " was answered twice, now with " + result);
            }
            answered = true;
            if (seat.random().nextInt(CALLS_PER_LOST_ANSWER) > 0) {
                loop.schedule(seat.random().nextInt(1 << seat.random().nextInt(8)), () -> end(result));
            }
        }

        private void end(Result<T> result) {
            if (over) {
                return;
            }
            over = true;
            deadline.cancel();
            if (!result.isOk() && Seat.isOfCoordinator(result.failure())) {
                coordinator = null;
            }
            callback.accept(result);
        }
    }
}
