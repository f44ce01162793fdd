package dev.millrace.coordinator.consumer;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.coordinator.ConsumerGroupHead;
import dev.millrace.proto.coordinator.ConsumerHolding;
import dev.millrace.proto.coordinator.ConsumerPartitions;
import dev.millrace.proto.coordinator.ConsumerProfile;
import dev.millrace.proto.coordinator.ConsumerTarget;
import dev.millrace.runtime.BrokenInvariant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A group as its entries hold it: one for its epoch, and for each member a profile, a holding and a target. */
record StoredGroup(int epoch, List<Member> members) {
    private static final ByteString HEAD = ByteString.copyFromUtf8("g");
    private static final String PROFILE = "p";
    private static final String HOLDING = "h";
    private static final String TARGET = "t";

    static StoredGroup read(List<Entry> entries) {
        Map<ByteString, ByteString> values = new LinkedHashMap<>();
        entries.forEach(entry -> values.put(entry.key(), Objects.requireNonNull(entry.value())));
        Function<ByteString, ByteString> valueOf = key -> values.getOrDefault(key, ByteString.EMPTY);
        try {
            List<Member> members = new ArrayList<>();
            for (ByteString key : values.keySet()) {
                if (key.startsWith(key(PROFILE, ""))) {
                    String id = key.substring(1).toStringUtf8();
                    members.add(new Member(
                            id,
                            decode(ConsumerProfile.parseFrom(valueOf.apply(key))),
                            decode(ConsumerHolding.parseFrom(valueOf.apply(key(HOLDING, id)))),
                            decode(ConsumerTarget.parseFrom(valueOf.apply(key(TARGET, id)))
                                            .getTopicsList())
                                    .keySet()));
                }
            }
            return new StoredGroup(
                    ConsumerGroupHead.parseFrom(valueOf.apply(HEAD)).getEpoch(), members);
        } catch (InvalidProtocolBufferException e) {
            throw new BrokenInvariant("one of a consumer group's " + entries.size() + " entries is unreadable: " + e);
        }
    }

    static Entry epochEntry(int epoch) {
        return new Entry(
                HEAD, ConsumerGroupHead.newBuilder().setEpoch(epoch).build().toByteString());
    }

    /** The entries of those parts of a member that differ. Null stands for no member. */
    static List<Entry> changes(String id, @Nullable Member before, @Nullable Member after) {
        if (after == null) {
            return Stream.of(PROFILE, HOLDING, TARGET)
                    .map(part -> new Entry(key(part, id), null))
                    .toList();
        }
        List<Entry> changes = new ArrayList<>();
        if (before == null || !before.profile().equals(after.profile())) {
            changes.add(new Entry(key(PROFILE, id), encode(after.profile()).toByteString()));
        }
        if (before == null || !before.holding().equals(after.holding())) {
            changes.add(new Entry(key(HOLDING, id), encode(after.holding()).toByteString()));
        }
        if (before == null || !before.target().equals(after.target())) {
            ConsumerTarget target = ConsumerTarget.newBuilder()
                    .addAllTopics(encode(after.target(), Map.of()))
                    .build();
            changes.add(new Entry(key(TARGET, id), target.toByteString()));
        }
        return changes;
    }

    private static ByteString key(String part, String memberId) {
        return ByteString.copyFromUtf8(part + memberId);
    }

    private static ConsumerProfile encode(Profile profile) {
        ConsumerProfile.Builder stored = ConsumerProfile.newBuilder()
                .setStream(profile.stream())
                .setClientId(profile.clientId())
                .setClientHost(profile.clientHost())
                .setSessionTimeoutMs(profile.sessionTimeoutMs())
                .setRebalanceTimeoutMs(profile.rebalanceTimeoutMs())
                .addAllTopics(profile.subscription().topics())
                .setPattern(profile.subscription().pattern())
                .setAssignor(profile.assignor());
        Optional.ofNullable(profile.instanceId()).ifPresent(stored::setInstanceId);
        Optional.ofNullable(profile.rack()).ifPresent(stored::setRack);
        Profile.Classic classic = profile.classic();
        if (classic != null) {
            stored.setClassic(ConsumerProfile.Classic.newBuilder()
                    .setProtocol(classic.protocol())
                    .setVersion(classic.version())
                    .setMetadata(classic.metadata()));
        }
        return stored.build();
    }

    private static Profile decode(ConsumerProfile stored) {
        ConsumerProfile.Classic classic = stored.getClassic();
        return new Profile(
                stored.hasInstanceId() ? stored.getInstanceId() : null,
                stored.getStream(),
                stored.getClientId(),
                stored.getClientHost(),
                stored.hasRack() ? stored.getRack() : null,
                stored.getSessionTimeoutMs(),
                stored.getRebalanceTimeoutMs(),
                new Subscription(stored.getTopicsList(), stored.getPattern()),
                stored.getAssignor(),
                stored.hasClassic()
                        ? new Profile.Classic(classic.getProtocol(), classic.getVersion(), classic.getMetadata())
                        : null);
    }

    private static ConsumerHolding encode(Holding holding) {
        return ConsumerHolding.newBuilder()
                .setJoinEpoch(holding.joinEpoch())
                .setEpoch(holding.epoch())
                .addAllAssigned(encode(holding.assigned().keySet(), holding.assigned()))
                .addAllRevoking(encode(holding.revoking().keySet(), holding.revoking()))
                .build();
    }

    private static Holding decode(ConsumerHolding stored) {
        return new Holding(
                stored.getJoinEpoch(),
                stored.getEpoch(),
                decode(stored.getAssignedList()),
                decode(stored.getRevokingList()));
    }

    private static List<ConsumerPartitions> encode(Set<PartitionId> partitions, Map<PartitionId, Integer> grantEpochs) {
        Map<UUID, ConsumerPartitions.Builder> byTopic = new LinkedHashMap<>();
        for (PartitionId partition : partitions) {
            ConsumerPartitions.Builder topic = byTopic.computeIfAbsent(
                    partition.topicId(),
                    id -> ConsumerPartitions.newBuilder()
                            .setTopicHigh(id.getMostSignificantBits())
                            .setTopicLow(id.getLeastSignificantBits()));
            topic.addIndexes(partition.index());
            Optional.ofNullable(grantEpochs.get(partition)).ifPresent(topic::addGrantEpochs);
        }
        return byTopic.values().stream().map(ConsumerPartitions.Builder::build).toList();
    }

    private static Map<PartitionId, Integer> decode(List<ConsumerPartitions> topics) {
        Map<PartitionId, Integer> grantEpochs = new HashMap<>();
        for (ConsumerPartitions topic : topics) {
            UUID id = new UUID(topic.getTopicHigh(), topic.getTopicLow());
            for (int i = 0; i < topic.getIndexesCount(); i++) {
                int granted = i < topic.getGrantEpochsCount() ? topic.getGrantEpochs(i) : 0;
                grantEpochs.put(new PartitionId(id, topic.getIndexes(i)), granted);
            }
        }
        return grantEpochs;
    }
}
