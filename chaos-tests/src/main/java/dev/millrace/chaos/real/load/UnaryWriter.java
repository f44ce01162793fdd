package dev.millrace.chaos.real.load;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.FutureCallback;
import com.google.common.util.concurrent.Futures;
import dev.millrace.chaos.real.cluster.Node;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.v1.ProduceResponse;
import io.grpc.Status;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One plain gRPC call for each record, to any node, which forwards it. Nothing is tried again. */
record UnaryWriter(List<Node> nodes) implements Writer {
    @Override
    public boolean isOrdered() {
        return false;
    }

    @Override
    public void send(int partition, byte[] payload, Consumer<Answer> onAnswer) {
        Node node = nodes.get(ThreadLocalRandom.current().nextInt(nodes.size()));
        Futures.addCallback(
                node.api().produce(Ledger.TOPIC, partition, payload),
                new FutureCallback<ProduceResponse>() {
                    @Override
                    public void onSuccess(@Nullable ProduceResponse response) {
                        onAnswer.accept(new Acknowledged(
                                requireNonNull(response).getPlacements(0).getOffset()));
                    }

                    @Override
                    public void onFailure(Throwable failure) {
                        onAnswer.accept(ApiErrors.errorOf(failure)
                                .map(error -> new Failed(error.getReason(), !error.getOutcomeUnknown()))
                                .orElseGet(() -> new Failed(
                                        Status.fromThrowable(failure).getCode().name(), false)));
                    }
                },
                Runnable::run);
    }

    @Override
    public void close() {
        // The connections are the nodes'.
    }
}
