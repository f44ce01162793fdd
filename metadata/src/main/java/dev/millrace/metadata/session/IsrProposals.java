package dev.millrace.metadata.session;

import dev.millrace.metadata.BrokerSession.IsrProposal;
import dev.millrace.proto.Failure;
import dev.millrace.proto.peer.ChangeIsrs;
import dev.millrace.proto.peer.ControlRequest;
import dev.millrace.proto.peer.IsrChange;
import dev.millrace.runtime.Loop;
import java.util.List;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/** Takes a leader's ISR proposals to the controller, many to a message, and brings back the refusals. */
final class IsrProposals {
    private record Pending(IsrProposal proposal, Consumer<Failure> onRefused) {}

    private final ControllerChannel channel;
    private final LongSupplier brokerEpoch;
    private final Batcher<Pending> batcher;

    IsrProposals(Loop loop, ControllerChannel channel, LongSupplier brokerEpoch) {
        this.channel = channel;
        this.brokerEpoch = brokerEpoch;
        batcher = new Batcher<>(loop, this::send);
    }

    void add(IsrProposal proposal, Consumer<Failure> onRefused) {
        batcher.add(new Pending(proposal, onRefused));
    }

    private void send(List<Pending> batch) {
        ChangeIsrs.Builder request = ChangeIsrs.newBuilder().setBrokerEpoch(brokerEpoch.getAsLong());
        for (Pending pending : batch) {
            IsrProposal proposal = pending.proposal();
            request.addChanges(IsrChange.newBuilder()
                    .setPartition(proposal.partition().toProto())
                    .setLeaderEpoch(proposal.leaderEpoch())
                    .setPartitionEpoch(proposal.partitionEpoch())
                    .putAllBrokerEpochs(new TreeMap<>(proposal.brokerEpochs())));
        }
        channel.call(
                ControlRequest.newBuilder().setChangeIsrs(request),
                reply -> reply.value()
                        .getIsrRefusals()
                        .getFailuresMap()
                        .forEach((position, failure) ->
                                batch.get(position).onRefused().accept(Failure.of(failure))));
    }
}
