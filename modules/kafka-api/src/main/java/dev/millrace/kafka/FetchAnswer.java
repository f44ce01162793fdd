package dev.millrace.kafka;

import dev.millrace.broker.Fetched;
import dev.millrace.kafka.ClusterView.Broker;
import dev.millrace.kafka.ClusterView.LeaderHint;
import dev.millrace.kafka.FetchSession.TopicRef;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.service.Service;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.FetchableTopicResponse;
import org.apache.kafka.common.message.FetchResponseData.NodeEndpoint;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;

/** Turns what one poll found into a Fetch response. It does not release the batches. */
final class FetchAnswer {
    private static final int STORAGE_ERROR_VERSION = 6;
    private static final int OFFSET_NOT_AVAILABLE_VERSION = 11;
    private static final int LEADER_HINT_VERSION = 16;

    private final Exchange exchange;
    private final FetchSession session;
    private final ClusterView cluster;
    private final int nodeId;
    private final FetchResponseData response;
    private int copiedBytes;

    FetchAnswer(Service service, Exchange exchange, FetchSession session) {
        this.exchange = exchange;
        this.session = session;
        this.cluster = ClusterView.of(service, exchange);
        this.nodeId = service.nodeId();
        this.response = new FetchResponseData().setSessionId(session.id());
    }

    /** For an incremental fetch: only what the poll lists. */
    void send(List<Fetched> fetched) {
        Map<UUID, FetchableTopicResponse> topics = new HashMap<>();
        for (Fetched partition : fetched) {
            UUID topicId = partition.partition().topicId();
            FetchableTopicResponse topic = topics.get(topicId);
            if (topic == null) {
                TopicRef ref = session.refOf(topicId);
                if (ref == null) {
                    continue;
                }
                topic = addTopic(ref);
                topics.put(topicId, topic);
            }
            topic.partitions().add(describe(partition));
        }
        exchange.answer(response, copiedBytes);
    }

    /** For a full fetch: every partition that was asked for. One that is asked for twice has its batches once. */
    void sendInOrderOf(FetchRequestData request, List<Fetched> fetched) {
        Map<PartitionId, Fetched> found = new HashMap<>();
        fetched.forEach(partition -> found.put(partition.partition(), partition));
        for (FetchTopic wanted : request.topics()) {
            var ref = new TopicRef(wanted.topic(), wanted.topicId());
            UUID topicId = session.idOf(ref);
            FetchableTopicResponse topic = addTopic(ref);
            for (FetchPartition place : wanted.partitions()) {
                Fetched partition = topicId == null ? null : found.remove(new PartitionId(topicId, place.partition()));
                topic.partitions().add(partition == null ? nothingKnown(place.partition()) : describe(partition));
            }
        }
        exchange.answer(response, copiedBytes);
    }

    private FetchableTopicResponse addTopic(TopicRef ref) {
        var topic = new FetchableTopicResponse().setTopic(ref.name()).setTopicId(ref.id());
        response.responses().add(topic);
        return topic;
    }

    private static PartitionData nothingKnown(int index) {
        return new PartitionData().setPartitionIndex(index).setHighWatermark(-1).setRecords(FetchedRecords.NONE);
    }

    private PartitionData describe(Fetched fetched) {
        var records = new FetchedRecords(fetched.batches());
        copiedBytes += records.isCopied() ? records.sizeInBytes() : 0;
        var answer = new PartitionData()
                .setPartitionIndex(fetched.partition().index())
                .setHighWatermark(fetched.highWatermark())
                .setLastStableOffset(fetched.highWatermark())
                .setLogStartOffset(fetched.logStart())
                .setRecords(records);
        Failure failure = fetched.failure();
        if (failure != null) {
            KafkaError error = errorFor(fetched.partition(), failure);
            answer.setErrorCode(exchange.report(error));
            hint(fetched.partition(), error, answer);
        }
        return answer;
    }

    /** Consumers give up on an error that they do not expect of their version, but all of them look for a new leader. */
    private KafkaError errorFor(PartitionId id, Failure failure) {
        boolean expected = switch (failure.code()) {
            case LEADER_NOT_AVAILABLE, TIMED_OUT -> false;
            case STORAGE_ERROR -> exchange.version() >= STORAGE_ERROR_VERSION;
            case OFFSET_NOT_AVAILABLE -> exchange.version() >= OFFSET_NOT_AVAILABLE_VERSION;
            default -> true;
        };
        if (session.usesTopicIds() && cluster.image().topic(id.topicId()) == null) {
            return KafkaError.UNKNOWN_TOPIC_ID;
        }
        return expected ? KafkaError.of(failure) : KafkaError.NOT_LEADER_OR_FOLLOWER;
    }

    private void hint(PartitionId id, KafkaError error, PartitionData answer) {
        LeaderHint hint = cluster.leaderHint(id, error, nodeId);
        if (hint == null || exchange.version() < LEADER_HINT_VERSION) {
            return;
        }
        Broker leader = hint.leader();
        answer.currentLeader().setLeaderId(leader.id()).setLeaderEpoch(hint.leaderEpoch());
        if (response.nodeEndpoints().find(leader.id()) == null) {
            response.nodeEndpoints()
                    .add(new NodeEndpoint()
                            .setNodeId(leader.id())
                            .setHost(leader.host())
                            .setPort(leader.port())
                            .setRack(leader.rack()));
        }
    }
}
