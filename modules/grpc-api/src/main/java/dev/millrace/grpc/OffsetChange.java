package dev.millrace.grpc;

import dev.millrace.coordinator.Offset;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.v1.GroupOffset;
import dev.millrace.proto.v1.GroupPartition;
import dev.millrace.proto.v1.PartitionError;
import dev.millrace.runtime.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;

/** A request to set or delete offsets, in which each partition succeeds or fails by itself. */
final class OffsetChange {
    private final Map<PartitionId, String> topicNames = new LinkedHashMap<>();
    private final Map<PartitionId, Offset> offsets = new LinkedHashMap<>();
    private final List<PartitionError> refused = new ArrayList<>();

    private OffsetChange() {}

    static OffsetChange setting(TopicLookup topics, List<GroupOffset> given) {
        var change = new OffsetChange();
        for (GroupOffset entry : given) {
            BadRequest.unless(entry.hasOffset(), "an entry has no offset; give that of the next record to read");
            var offset = new Offset(
                    Fields.notNegative("offset", entry.getOffset()),
                    Fields.leaderEpoch(entry.hasLeaderEpoch(), entry.getLeaderEpoch()),
                    entry.getMetadata());
            change.add(topics, entry.getTopic(), entry.getTopicId(), entry.getPartition())
                    .ifPresent(partition -> change.offsets.put(partition, offset));
        }
        return change;
    }

    static OffsetChange deleting(TopicLookup topics, List<GroupPartition> given) {
        var change = new OffsetChange();
        given.forEach(entry -> change.add(topics, entry.getTopic(), entry.getTopicId(), entry.getPartition()));
        return change;
    }

    List<PartitionId> partitions() {
        return List.copyOf(topicNames.keySet());
    }

    Map<PartitionId, Offset> offsets() {
        return offsets;
    }

    void refuseUnless(Predicate<PartitionId> allowed, Failure why) {
        for (PartitionId partition : partitions()) {
            if (!allowed.test(partition)) {
                offsets.remove(partition);
                refused.add(error(Objects.requireNonNull(topicNames.remove(partition)), partition.index(), why));
            }
        }
    }

    /** Those that were refused here, and those that failed at the coordinator. */
    List<PartitionError> errors(Map<PartitionId, Failure> failures) {
        List<PartitionError> errors = new ArrayList<>(refused);
        topicNames.forEach((partition, topic) -> {
            Failure failure = failures.get(partition);
            if (failure != null) {
                errors.add(error(topic, partition.index(), failure));
            }
        });
        return errors;
    }

    private Optional<PartitionId> add(TopicLookup topics, String topic, String topicId, int index) {
        Result<PartitionId> partition = topics.find(topic, topicId, index);
        if (!partition.isOk()) {
            refused.add(error(topic, index, partition.failure()));
            return Optional.empty();
        }
        if (topicNames.put(partition.value(), topic) != null) {
            throw new BadRequest("partition " + index + " of topic " + Text.quote(topic) + " is in the request twice");
        }
        return Optional.of(partition.value());
    }

    private static PartitionError error(String topic, int index, Failure failure) {
        return PartitionError.newBuilder()
                .setTopic(topic)
                .setPartition(index)
                .setError(ApiErrors.toError(failure, failure.code() == ErrorCode.TIMED_OUT))
                .build();
    }
}
