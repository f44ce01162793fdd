package dev.millrace.kafka;

import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Offset;
import dev.millrace.metadata.CatchUp;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import dev.millrace.service.Service;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopics;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponseGroup;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponsePartition;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponsePartitions;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponseTopic;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponseTopics;
import org.jspecify.annotations.Nullable;

/** Tells where groups read on. A group or a partition that is named twice is answered once. */
final class OffsetFetchHandler implements Handler<OffsetFetchRequestData> {
    private static final int GROUP_ERROR_VERSION = 2;
    private static final int MANY_GROUPS_VERSION = 8;
    private static final int TOPIC_ID_VERSION = 10;
    private static final Offset NONE = new Offset(-1, -1, "");

    private final Service service;

    OffsetFetchHandler(Service service) {
        this.service = service;
    }

    @Override
    public OffsetFetchRequestData newRequest() {
        return new OffsetFetchRequestData();
    }

    @Override
    public void handle(OffsetFetchRequestData request, Exchange exchange) {
        List<OffsetFetchRequestGroup> groups =
                exchange.version() >= MANY_GROUPS_VERSION ? request.groups() : List.of(onlyGroup(request));
        if (groups.stream().allMatch(group -> knowsAllPartitions(group, exchange))) {
            fetchAll(groups, true, exchange);
        } else {
            // Told that there is no offset, a client that is ahead of this node would skip a new partition's records.
            CatchUp.await(
                    service.loop(),
                    service.metadata(),
                    service.admin(),
                    caughtUp -> fetchAll(groups, caughtUp, exchange));
        }
    }

    private boolean knowsAllPartitions(OffsetFetchRequestGroup group, Exchange exchange) {
        return group.topics() == null
                || group.topics().stream().allMatch(named -> {
                    Topic topic = find(named, exchange);
                    return topic != null
                            && named.partitionIndexes().stream().allMatch(index -> topic.partition(index) != null);
                });
    }

    private void fetchAll(List<OffsetFetchRequestGroup> groups, boolean caughtUp, Exchange exchange) {
        boolean isOfMany = exchange.version() >= MANY_GROUPS_VERSION;
        Map<String, OffsetFetchResponseGroup> answers = new LinkedHashMap<>();
        var countdown = new Countdown(() -> {
            List<OffsetFetchResponseGroup> all = List.copyOf(answers.values());
            exchange.answer(isOfMany ? new OffsetFetchResponseData().setGroups(all) : ofOneGroup(all.get(0)));
        });
        for (OffsetFetchRequestGroup group : groups) {
            var answer = new OffsetFetchResponseGroup().setGroupId(group.groupId());
            if (answers.putIfAbsent(group.groupId(), answer) == null) {
                fetch(group, caughtUp, answer, exchange, countdown);
            }
        }
        countdown.start();
    }

    private void fetch(
            OffsetFetchRequestGroup group,
            boolean caughtUp,
            OffsetFetchResponseGroup answer,
            Exchange exchange,
            Countdown countdown) {
        Map<PartitionId, OffsetFetchResponsePartitions> asked = new LinkedHashMap<>();
        if (group.topics() != null) {
            group.topics().forEach(topic -> answer.topics().add(layOut(topic, asked, exchange)));
        }
        if (!caughtUp && !knowsAllPartitions(group, exchange)) {
            fail(answer, KafkaError.COORDINATOR_LOAD_IN_PROGRESS, exchange);
            return;
        }
        MemberRef member = group.memberEpoch() < 0
                ? MemberRef.OUTSIDER
                : new MemberRef(Objects.requireNonNullElse(group.memberId(), ""), null, group.memberEpoch());
        List<PartitionId> partitions = group.topics() == null ? null : List.copyOf(asked.keySet());
        service.localGroups().fetchOffsets(group.groupId(), member, partitions, countdown.expect(outcome -> {
            if (!outcome.isOk()) {
                fail(answer, GroupErrors.of(outcome.failure()), exchange);
            } else if (partitions == null) {
                answer.setTopics(byTopic(outcome.value()));
            } else if (outcome.value().values().stream().anyMatch(Offset::isGuess)) {
                // Below the real start, a client would reset, perhaps to the end. This has it ask again.
                fail(answer, KafkaError.COORDINATOR_LOAD_IN_PROGRESS, exchange);
            } else {
                asked.forEach((id, slot) -> fill(slot, outcome.value().getOrDefault(id, NONE)));
            }
        }));
    }

    /** The topic's answer, as if it had no offsets. Adds the places that the coordinator may fill to {@code asked}. */
    private OffsetFetchResponseTopics layOut(
            OffsetFetchRequestTopics named, Map<PartitionId, OffsetFetchResponsePartitions> asked, Exchange exchange) {
        boolean isById = exchange.version() >= TOPIC_ID_VERSION;
        Topic topic = find(named, exchange);
        var answer = new OffsetFetchResponseTopics().setName(named.name()).setTopicId(named.topicId());
        for (int index : named.partitionIndexes()) {
            OffsetFetchResponsePartitions slot = slot(index, NONE);
            if (topic == null) {
                answer.partitions().add(slot.setErrorCode(isById ? exchange.report(KafkaError.UNKNOWN_TOPIC_ID) : 0));
            } else if (topic.partition(index) == null
                    || asked.putIfAbsent(new PartitionId(topic.id(), index), slot) == null) {
                answer.partitions().add(slot);
            }
        }
        return answer;
    }

    private @Nullable Topic find(OffsetFetchRequestTopics named, Exchange exchange) {
        MetadataImage image = service.metadata().image();
        return exchange.version() >= TOPIC_ID_VERSION
                ? image.topic(Uuids.fromWire(named.topicId()))
                : image.topic(named.name());
    }

    private List<OffsetFetchResponseTopics> byTopic(Map<PartitionId, Offset> offsets) {
        List<OffsetFetchResponseTopics> topics = new ArrayList<>();
        TopicRequests.indexesByTopic(offsets.keySet()).forEach((topicId, indexes) -> {
            Topic topic = service.metadata().image().topic(topicId);
            if (topic != null) {
                topics.add(new OffsetFetchResponseTopics()
                        .setName(topic.name())
                        .setTopicId(Uuids.toWire(topicId))
                        .setPartitions(indexes.stream()
                                .map(index -> slot(index, offsets.getOrDefault(new PartitionId(topicId, index), NONE)))
                                .toList()));
            }
        });
        return topics;
    }

    /** The first version can put an error only on each partition. */
    private static void fail(OffsetFetchResponseGroup answer, KafkaError error, Exchange exchange) {
        short code = exchange.report(error);
        if (exchange.version() >= GROUP_ERROR_VERSION) {
            answer.setErrorCode(code).setTopics(List.of());
        } else {
            answer.topics().forEach(topic -> topic.partitions().forEach(slot -> slot.setErrorCode(code)));
        }
    }

    private static OffsetFetchResponsePartitions slot(int index, Offset offset) {
        return fill(new OffsetFetchResponsePartitions().setPartitionIndex(index), offset);
    }

    private static OffsetFetchResponsePartitions fill(OffsetFetchResponsePartitions slot, Offset offset) {
        return slot.setCommittedOffset(offset.offset())
                .setCommittedLeaderEpoch(offset.leaderEpoch())
                .setMetadata(WireText.fit(offset.metadata()));
    }

    private static OffsetFetchRequestGroup onlyGroup(OffsetFetchRequestData request) {
        var group = new OffsetFetchRequestGroup().setGroupId(request.groupId());
        if (request.topics() == null) {
            return group.setTopics(null);
        }
        return group.setTopics(request.topics().stream()
                .map(topic -> new OffsetFetchRequestTopics()
                        .setName(topic.name())
                        .setPartitionIndexes(topic.partitionIndexes()))
                .toList());
    }

    private static OffsetFetchResponseData ofOneGroup(OffsetFetchResponseGroup group) {
        var response = new OffsetFetchResponseData().setErrorCode(group.errorCode());
        for (OffsetFetchResponseTopics topic : group.topics()) {
            var answer = new OffsetFetchResponseTopic().setName(topic.name());
            for (OffsetFetchResponsePartitions slot : topic.partitions()) {
                answer.partitions()
                        .add(new OffsetFetchResponsePartition()
                                .setPartitionIndex(slot.partitionIndex())
                                .setCommittedOffset(slot.committedOffset())
                                .setCommittedLeaderEpoch(slot.committedLeaderEpoch())
                                .setMetadata(slot.metadata())
                                .setErrorCode(slot.errorCode()));
            }
            response.topics().add(answer);
        }
        return response;
    }
}
