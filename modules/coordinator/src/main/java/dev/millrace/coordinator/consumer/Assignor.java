package dev.millrace.coordinator.consumer;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.millrace.proto.PartitionId;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The ways to share out partitions. Given its own result as the members' targets, each returns it unchanged. */
enum Assignor {
    UNIFORM,
    RANGE;

    static Optional<Assignor> named(String name) {
        return Stream.of(values()).filter(each -> each.label().equals(name)).findFirst();
    }

    /**
     * The one that most members ask for; {@code UNIFORM} in a tie. Classic members have a say only when they are alone,
     * so that a group that has rolled back is co-partitioned again.
     */
    static Assignor chosenBy(Collection<Member> members) {
        Multiset<String> votes = HashMultiset.create();
        boolean allClassic = members.stream().allMatch(Member::isClassic);
        members.stream()
                .filter(member -> allClassic || !member.isClassic())
                .forEach(member -> votes.add(member.profile().assignor()));
        return votes.count(RANGE.label()) > votes.count(UNIFORM.label()) ? RANGE : UNIFORM;
    }

    String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Every member's target, by its id. */
    Map<String, Set<PartitionId>> assign(List<Cohort> cohorts) {
        return switch (this) {
            case UNIFORM -> UniformAssignor.assign(cohorts);
            case RANGE -> RangeAssignor.assign(cohorts);
        };
    }
}
