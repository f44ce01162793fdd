package dev.millrace.kafka;

import dev.millrace.metadata.ElectionKind;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.service.Service;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.message.ElectLeadersRequestData;
import org.apache.kafka.common.message.ElectLeadersRequestData.TopicPartitions;
import org.apache.kafka.common.message.ElectLeadersResponseData;
import org.apache.kafka.common.message.ElectLeadersResponseData.PartitionResult;
import org.apache.kafka.common.message.ElectLeadersResponseData.ReplicaElectionResult;

/** Holds preferred or unclean elections, in the partitions named or wherever one is needed. */
final class ElectLeadersHandler implements Handler<ElectLeadersRequestData> {
    private static final byte PREFERRED = 0;
    private static final byte UNCLEAN = 1;
    private static final int ERROR_CODE_VERSION = 1;

    private final Service service;

    ElectLeadersHandler(Service service) {
        this.service = service;
    }

    @Override
    public ElectLeadersRequestData newRequest() {
        return new ElectLeadersRequestData();
    }

    @Override
    public void handle(ElectLeadersRequestData request, Exchange exchange) {
        var elections = new Elections(exchange);
        boolean everywhere = request.topicPartitions() == null;
        if (!everywhere) {
            request.topicPartitions().forEach(elections::add);
        }
        if (request.electionType() != PREFERRED && request.electionType() != UNCLEAN) {
            elections.finish(ErrorCode.INVALID_REQUEST
                    .because("there is no election of type " + request.electionType())
                    .asResult());
        } else if (!everywhere && elections.named.isEmpty()) {
            elections.finish(Result.ok(Map.of())); // To the controller, no partitions would mean all.
        } else {
            service.admin()
                    .electLeaders(
                            request.electionType() == UNCLEAN ? ElectionKind.UNCLEAN : ElectionKind.PREFERRED,
                            List.copyOf(elections.named.keySet()),
                            TopicRequests.timeoutMs(request.timeoutMs()),
                            elections::finish);
        }
    }

    /** One request's elections, and the answer that they fill in. */
    private final class Elections {
        /** The partitions that were named and exist, with their topics' names. */
        final Map<PartitionId, String> named = new LinkedHashMap<>();

        private final Exchange exchange;
        private final Map<String, ReplicaElectionResult> answers = new TreeMap<>();

        Elections(Exchange exchange) {
            this.exchange = exchange;
        }

        void add(TopicPartitions wanted) {
            Topic topic = service.metadata().image().topic(wanted.topic());
            Failure missing = topic == null
                    ? TopicRequests.missing(wanted.topic())
                    : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION.because("the topic has no such partition");
            for (int index : wanted.partitions()) {
                if (topic == null || topic.partition(index) == null) {
                    record(wanted.topic(), index, missing.asResult());
                } else {
                    named.put(new PartitionId(topic.id(), index), topic.name());
                }
            }
        }

        void finish(Result<Map<PartitionId, Result<Integer>>> outcomes) {
            var response = new ElectLeadersResponseData();
            if (outcomes.isOk()) {
                outcomes.value().forEach(this::record);
            } else {
                named.keySet().forEach(partition -> record(partition, outcomes));
                if (exchange.version() >= ERROR_CODE_VERSION) {
                    response.setErrorCode(exchange.report(outcomes.failure()));
                }
            }
            exchange.answer(response.setReplicaElectionResults(List.copyOf(answers.values())));
        }

        private void record(PartitionId partition, Result<?> outcome) {
            Topic topic = service.metadata().image().topic(partition.topicId());
            String name = topic == null ? named.get(partition) : topic.name();
            if (name != null) {
                record(name, partition.index(), outcome);
            }
        }

        private void record(String topic, int index, Result<?> outcome) {
            var answer = new PartitionResult().setPartitionId(index).setErrorMessage(null);
            if (!outcome.isOk()) {
                answer.setErrorCode(exchange.report(outcome.failure()))
                        .setErrorMessage(outcome.failure().message());
            }
            answers.computeIfAbsent(topic, name -> new ReplicaElectionResult().setTopic(name))
                    .partitionResult()
                    .add(answer);
        }
    }
}
