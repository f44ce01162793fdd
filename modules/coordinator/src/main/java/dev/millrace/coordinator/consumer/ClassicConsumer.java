package dev.millrace.coordinator.consumer;

import dev.millrace.coordinator.ClassicGroups.Protocol;
import dev.millrace.coordinator.classic.ClassicSnapshot;
import dev.millrace.coordinator.classic.ConsumerProtocol;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import java.util.Set;

/**
 * What a classic member's bytes say.
 *
 * @param owned what it went on reading when it last joined
 */
record ClassicConsumer(Profile profile, Set<PartitionId> owned) {
    /** The clients' own assignors. They use user data only to be sticky, which the coordinator is without it. */
    private static final Set<String> STOCK_PROTOCOLS = Set.of("range", "roundrobin", "sticky", "cooperative-sticky");

    static Result<ClassicConsumer> read(ClassicSnapshot.Member member, Protocol protocol, MetadataImage image) {
        ConsumerProtocol.Subscription subscription =
                ConsumerProtocol.readSubscription(protocol.metadata()).orElse(null);
        ConsumerProtocol.Assignment assignment =
                ConsumerProtocol.readAssignment(member.assignment()).orElse(null);
        if (subscription == null || assignment == null) {
            return refuse("the data of member " + Text.quote(member.memberId()) + " is not in a consumer's format");
        }
        if (!STOCK_PROTOCOLS.contains(protocol.name())
                && !(subscription.userData().isEmpty() && assignment.userData().isEmpty())) {
            return refuse("assignor " + Text.quote(protocol.name()) + " exchanges data of its own");
        }
        Profile profile = new Profile(
                member.instanceId(),
                0,
                member.clientId(),
                member.clientHost(),
                subscription.rack(),
                member.sessionTimeoutMs(),
                member.rebalanceTimeoutMs(),
                new Subscription(subscription.topics(), ""),
                Assignor.named(protocol.name()).orElse(Assignor.UNIFORM).label(),
                new Profile.Classic(protocol.name(), subscription.version(), protocol.metadata()));
        return Result.ok(new ClassicConsumer(profile, ConsumerProtocol.resolve(subscription.owned(), image)));
    }

    static <T> Result<T> refuse(String reason) {
        return ErrorCode.INCONSISTENT_GROUP_PROTOCOL
                .because("these classic members cannot share a group with members of the consumer protocol: " + reason
                        + "; use another group, or stop one kind first")
                .asResult();
    }

    static <T> Result<T> refuseType(String protocolType) {
        return refuse("their protocol type is " + Text.quote(protocolType));
    }
}
