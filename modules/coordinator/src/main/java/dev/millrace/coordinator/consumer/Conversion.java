package dev.millrace.coordinator.consumer;

import com.google.common.collect.Maps;
import dev.millrace.coordinator.ClassicGroups.Protocol;
import dev.millrace.coordinator.classic.ClassicSnapshot;
import dev.millrace.coordinator.classic.ConsumerProtocol;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Turns a live classic group into one of the consumer protocol, in which every member holds what it may be reading. */
final class Conversion {
    private Conversion() {}

    static Result<StoredGroup> of(ClassicSnapshot group, MetadataImage image) {
        if (!group.members().isEmpty() && !group.protocolType().equals(ConsumerProtocol.TYPE)) {
            return ClassicConsumer.refuseType(group.protocolType());
        }
        Map<PartitionId, String> holders = new HashMap<>();
        for (ClassicSnapshot.Member member : group.members()) {
            for (PartitionId partition : assignmentOf(member, image)) {
                if (holders.put(partition, member.memberId()) != null) {
                    return ClassicConsumer.refuse("their assignor gives a partition to several members");
                }
            }
        }
        int generation = group.generation();
        List<Member> members = new ArrayList<>();
        for (ClassicSnapshot.Member member : group.members()) {
            Result<ClassicConsumer> consumer = ClassicConsumer.read(member, protocolOf(member, group), image);
            if (!consumer.isOk()) {
                return consumer.failure().asResult();
            }
            // A cooperative leader assigns a partition to nobody while its last owner gives it up.
            Map<PartitionId, Integer> revoking = new HashMap<>();
            for (PartitionId partition : consumer.value().owned()) {
                if (holders.putIfAbsent(partition, member.memberId()) == null) {
                    revoking.put(partition, generation);
                }
            }
            Set<PartitionId> assigned = assignmentOf(member, image);
            Holding holding =
                    new Holding(generation, generation, Maps.asMap(assigned, partition -> generation), revoking);
            members.add(new Member(member.memberId(), consumer.value().profile(), holding, assigned));
        }
        return Result.ok(new StoredGroup(generation, members));
    }

    private static Set<PartitionId> assignmentOf(ClassicSnapshot.Member member, MetadataImage image) {
        return ConsumerProtocol.readAssignment(member.assignment())
                .map(assignment -> ConsumerProtocol.resolve(assignment.partitions(), image))
                .orElse(Set.of());
    }

    private static Protocol protocolOf(ClassicSnapshot.Member member, ClassicSnapshot group) {
        return member.protocols().stream()
                .filter(protocol -> protocol.name().equals(group.protocol()))
                .findFirst()
                .orElse(member.protocols().get(0));
    }
}
