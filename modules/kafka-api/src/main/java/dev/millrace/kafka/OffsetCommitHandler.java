package dev.millrace.kafka;

import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Offset;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.service.Service;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetCommitResponseData.OffsetCommitResponsePartition;
import org.apache.kafka.common.message.OffsetCommitResponseData.OffsetCommitResponseTopic;
import org.jspecify.annotations.Nullable;

/** Commits offsets. The time and the retention in old versions are ignored: only the node's setting expires offsets. */
final class OffsetCommitHandler implements Handler<OffsetCommitRequestData> {
    private static final int TIMESTAMP_VERSION = 1;
    private static final int MEMBER_EPOCH_VERSION = 9;
    private static final int TOPIC_ID_VERSION = 10;

    private final Service service;

    OffsetCommitHandler(Service service) {
        this.service = service;
    }

    @Override
    public OffsetCommitRequestData newRequest() {
        return new OffsetCommitRequestData();
    }

    @Override
    public OffsetCommitRequestData read(RequestReader reader, short version) {
        return version == TIMESTAMP_VERSION ? readVersion1(reader) : Handler.super.read(reader, version);
    }

    @Override
    public void handle(OffsetCommitRequestData request, Exchange exchange) {
        MetadataImage image = service.metadata().image();
        Map<PartitionId, Offset> offsets = new LinkedHashMap<>();
        for (OffsetCommitRequestTopic named : request.topics()) {
            Topic topic = find(named, image, exchange);
            if (topic != null) {
                named.partitions()
                        .forEach(each ->
                                offsets.put(new PartitionId(topic.id(), each.partitionIndex()), offsetOf(each)));
            }
        }
        exchange.keepRequest();
        service.localGroups()
                .commit(
                        request.groupId(),
                        committer(request),
                        offsets,
                        outcome -> exchange.answer(response(request, image, outcome, exchange)));
    }

    /** A consumer of assigned partitions is no member, even if it has a {@code group.instance.id}. */
    private static MemberRef committer(OffsetCommitRequestData request) {
        return request.generationIdOrMemberEpoch() < 0 && request.memberId().isEmpty()
                ? MemberRef.OUTSIDER
                : new MemberRef(request.memberId(), request.groupInstanceId(), request.generationIdOrMemberEpoch());
    }

    private static Offset offsetOf(OffsetCommitRequestPartition partition) {
        return new Offset(
                partition.committedOffset(),
                partition.committedLeaderEpoch(),
                Objects.requireNonNullElse(partition.committedMetadata(), ""));
    }

    private static @Nullable Topic find(OffsetCommitRequestTopic topic, MetadataImage image, Exchange exchange) {
        return exchange.version() >= TOPIC_ID_VERSION
                ? image.topic(Uuids.fromWire(topic.topicId()))
                : image.topic(topic.name());
    }

    private static OffsetCommitResponseData response(
            OffsetCommitRequestData request,
            MetadataImage image,
            Result<Map<PartitionId, Failure>> outcome,
            Exchange exchange) {
        var response = new OffsetCommitResponseData();
        for (OffsetCommitRequestTopic named : request.topics()) {
            Topic topic = find(named, image, exchange);
            var answer = new OffsetCommitResponseTopic().setName(named.name()).setTopicId(named.topicId());
            for (OffsetCommitRequestPartition partition : named.partitions()) {
                KafkaError error = errorOf(topic, partition.partitionIndex(), outcome, exchange.version());
                answer.partitions()
                        .add(new OffsetCommitResponsePartition()
                                .setPartitionIndex(partition.partitionIndex())
                                .setErrorCode(error == null ? 0 : exchange.report(error)));
            }
            response.topics().add(answer);
        }
        return response;
    }

    private static @Nullable KafkaError errorOf(
            @Nullable Topic topic, int index, Result<Map<PartitionId, Failure>> outcome, short version) {
        if (topic == null) {
            return version >= TOPIC_ID_VERSION ? KafkaError.UNKNOWN_TOPIC_ID : KafkaError.UNKNOWN_TOPIC_OR_PARTITION;
        }
        if (!outcome.isOk()) {
            return errorOf(outcome.failure(), version);
        }
        Failure refusal = outcome.value().get(new PartitionId(topic.id(), index));
        return refusal == null ? null : KafkaError.of(refusal);
    }

    private static KafkaError errorOf(Failure failure, short version) {
        return switch (failure.code()) {
            case GROUP_NOT_EMPTY -> KafkaError.UNKNOWN_MEMBER_ID;
            case BATCH_TOO_LARGE, GROUP_FULL -> KafkaError.INVALID_COMMIT_OFFSET_SIZE;
            default -> version >= MEMBER_EPOCH_VERSION ? GroupErrors.of(failure) : GroupErrors.ofClassic(failure);
        };
    }

    /** The codec has dropped this version, which some clients send without asking what is served. */
    private static OffsetCommitRequestData readVersion1(RequestReader reader) {
        var fields = new KeyedFields(reader, Api.OFFSET_COMMIT, (short) TIMESTAMP_VERSION);
        var request = new OffsetCommitRequestData()
                .setGroupId(fields.readName())
                .setGenerationIdOrMemberEpoch(reader.readInt())
                .setMemberId(fields.readName());
        for (int topics = fields.readCount(); topics > 0; topics--) {
            var topic = new OffsetCommitRequestTopic().setName(fields.readName());
            for (int partitions = fields.readCount(); partitions > 0; partitions--) {
                var partition = new OffsetCommitRequestPartition()
                        .setPartitionIndex(reader.readInt())
                        .setCommittedOffset(reader.readLong());
                reader.readLong(); // the time of the commit
                topic.partitions()
                        .add(partition.setCommittedMetadata(reader.readString(Math.max(0, reader.readShort()))));
            }
            request.topics().add(topic);
        }
        return request;
    }
}
