package dev.millrace.kafka;

import dev.millrace.kafka.ClusterView.Broker;
import dev.millrace.metadata.CreatedTopic;
import dev.millrace.metadata.NewTopic;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.service.Service;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseBroker;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponsePartition;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseTopic;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseTopicCollection;

/** Describes the live brokers and the topics asked for. Where both sides allow it, missing topics are created first. */
final class MetadataHandler implements Handler<MetadataRequestData> {
    /** For one request. Its client is told to ask again about the rest. */
    static final int MAX_CREATIONS = 100;

    private static final long CREATION_TIMEOUT_MS = 5000;
    private static final int TOPIC_ID_VERSION = 12;

    private final Service service;

    MetadataHandler(Service service) {
        this.service = service;
    }

    @Override
    public MetadataRequestData newRequest() {
        return new MetadataRequestData();
    }

    @Override
    public void handle(MetadataRequestData request, Exchange exchange) {
        new Inquiry(request, exchange).start();
    }

    /** One request. It is answered from one image, after any creations. */
    private final class Inquiry {
        private final MetadataRequestData request;
        private final Exchange exchange;
        private final Set<String> names = new LinkedHashSet<>();
        private final Set<Uuid> ids = new LinkedHashSet<>();

        /** What to say of a topic that was to be created, if it is still missing. */
        private final Map<String, KafkaError> creationErrors = new HashMap<>();

        Inquiry(MetadataRequestData request, Exchange exchange) {
            this.request = request;
            this.exchange = exchange;
        }

        void start() {
            for (MetadataRequestTopic topic : asksForAll() ? List.<MetadataRequestTopic>of() : request.topics()) {
                if (exchange.version() >= TOPIC_ID_VERSION && Uuids.isGiven(topic.topicId())) {
                    ids.add(topic.topicId());
                } else {
                    names.add(Objects.requireNonNullElse(topic.name(), ""));
                }
            }
            var creations = new Countdown(this::answer);
            if (service.autoCreateTopics() && request.allowAutoTopicCreation()) {
                names.forEach(name -> createIfMissing(name, creations));
            }
            creations.start();
        }

        private boolean asksForAll() {
            return request.topics() == null
                    || (exchange.version() == 0 && request.topics().isEmpty());
        }

        private void createIfMissing(String name, Countdown creations) {
            if (service.metadata().image().topic(name) != null
                    || TopicNames.isInternal(name)
                    || TopicNames.check(name).isPresent()) {
                return;
            }
            creationErrors.put(name, KafkaError.LEADER_NOT_AVAILABLE);
            if (creationErrors.size() <= MAX_CREATIONS) {
                Consumer<Result<CreatedTopic>> callback = creations.expect(result -> {
                    if (!result.isOk() && isLasting(result.failure().code())) {
                        creationErrors.put(name, KafkaError.of(result.failure()));
                    }
                });
                service.admin().createTopic(NewTopic.withDefaults(name), false, CREATION_TIMEOUT_MS, callback);
            }
        }

        private static boolean isLasting(ErrorCode code) {
            return !code.isRetriable() && code != ErrorCode.TOPIC_EXISTS;
        }

        private void answer() {
            ClusterView cluster = ClusterView.of(service, exchange);
            MetadataResponseData response = describeCluster(cluster);
            // Unknown ids are all answered under one name, null.
            int topics = asksForAll() ? cluster.image().topics().size() : names.size() + ids.size();
            response.setTopics(new MetadataResponseTopicCollection(TopicRequests.tableSize(topics)));
            if (asksForAll()) {
                cluster.image().topics().forEach(topic -> response.topics().add(describe(topic, cluster)));
            }
            for (String name : names) {
                Topic topic = cluster.image().topic(name);
                response.topics().add(topic != null ? describe(topic, cluster) : missing(name));
            }
            for (Uuid id : ids) {
                Topic topic = cluster.image().topic(Uuids.fromWire(id));
                response.topics().add(topic != null ? describe(topic, cluster) : missing(id));
            }
            exchange.answer(response);
        }

        private MetadataResponseData describeCluster(ClusterView cluster) {
            var response = new MetadataResponseData()
                    .setClusterId(service.metadata().clusterId())
                    .setControllerId(cluster.controllerId(service.metadata().controllerId()));
            if (request.includeClusterAuthorizedOperations()) {
                response.setClusterAuthorizedOperations(ClusterView.CLUSTER_OPERATIONS);
            }
            for (Broker broker : cluster.liveBrokers()) {
                response.brokers()
                        .add(new MetadataResponseBroker()
                                .setNodeId(broker.id())
                                .setHost(broker.host())
                                .setPort(broker.port())
                                .setRack(broker.rack()));
            }
            return response;
        }

        private MetadataResponseTopic missing(String name) {
            KafkaError error = creationErrors.getOrDefault(name, KafkaError.of(TopicRequests.missing(name)));
            return new MetadataResponseTopic().setName(name).setErrorCode(exchange.report(error));
        }

        private MetadataResponseTopic missing(Uuid id) {
            return new MetadataResponseTopic()
                    .setName(null)
                    .setTopicId(id)
                    .setErrorCode(exchange.report(KafkaError.UNKNOWN_TOPIC_ID));
        }

        private MetadataResponseTopic describe(Topic topic, ClusterView cluster) {
            var answer = new MetadataResponseTopic()
                    .setName(topic.name())
                    .setTopicId(Uuids.toWire(topic.id()))
                    .setIsInternal(topic.isInternal());
            if (request.includeTopicAuthorizedOperations()) {
                answer.setTopicAuthorizedOperations(ClusterView.TOPIC_OPERATIONS);
            }
            for (PartitionState partition : topic.partitions()) {
                int leaderId = cluster.leaderId(partition);
                var described = new MetadataResponsePartition()
                        .setPartitionIndex(answer.partitions().size())
                        .setLeaderId(leaderId)
                        .setLeaderEpoch(partition.leaderEpoch())
                        .setReplicaNodes(partition.replicas())
                        .setIsrNodes(partition.isr())
                        .setOfflineReplicas(cluster.offlineReplicas(partition));
                if (leaderId == PartitionState.NO_LEADER) {
                    described.setErrorCode(exchange.report(KafkaError.LEADER_NOT_AVAILABLE));
                }
                answer.partitions().add(described);
            }
            return answer;
        }
    }
}
