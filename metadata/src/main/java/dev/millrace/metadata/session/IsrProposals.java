package dev.millrace.metadata.session;

import dev.millrace.metadata.BrokerSession.IsrProposal;
import dev.millrace.proto.Failure;
import dev.millrace.proto.peer.ChangeIsrs;
import dev.millrace.proto.peer.ControlRequest;
import dev.millrace.proto.peer.IsrChange;
import dev.millrace.runtime.Loop;
import java.util.List;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes a leader's ISR proposals to the controller, many to a message. */
final class IsrProposals {
    private static final Logger LOG = LoggerFactory.getLogger(IsrProposals.class);

    private final ControllerChannel channel;
    private final LongSupplier brokerEpoch;
    private final Batcher<IsrProposal> batcher;

    IsrProposals(Loop loop, ControllerChannel channel, LongSupplier brokerEpoch) {
        this.channel = channel;
        this.brokerEpoch = brokerEpoch;
        batcher = new Batcher<>(loop, this::send);
    }

    void add(IsrProposal proposal) {
        batcher.add(proposal);
    }

    private void send(List<IsrProposal> batch) {
        ChangeIsrs.Builder request = ChangeIsrs.newBuilder().setBrokerEpoch(brokerEpoch.getAsLong());
        for (IsrProposal proposal : batch) {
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
                                LOG.debug("{} was refused: {}", batch.get(position), Failure.of(failure))));
    }
}
