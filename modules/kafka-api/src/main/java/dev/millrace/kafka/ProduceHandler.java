package dev.millrace.kafka;

import dev.millrace.broker.Acks;
import dev.millrace.broker.AppendOutcome;
import dev.millrace.kafka.ClusterView.Broker;
import dev.millrace.kafka.ClusterView.LeaderHint;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.service.Service;
import java.util.function.Consumer;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.BatchIndexAndErrorMessage;
import org.apache.kafka.common.message.ProduceResponseData.NodeEndpoint;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.message.ProduceResponseData.TopicProduceResponse;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.jspecify.annotations.Nullable;

/** Appends each partition's batch straight from the request's bytes, and answers when every append has. */
final class ProduceHandler implements Handler<ProduceRequestData> {
    private static final int STORAGE_ERROR_VERSION = 4;
    private static final int LEADER_HINT_VERSION = 10;
    private static final int TOPIC_ID_VERSION = 13;

    private final Service service;

    ProduceHandler(Service service) {
        this.service = service;
    }

    @Override
    public ProduceRequestData newRequest() {
        return new ProduceRequestData();
    }

    @Override
    public void handle(ProduceRequestData request, Exchange exchange) {
        exchange.keepRequest();
        new Production(request, exchange).start();
    }

    private static @Nullable Acks acks(short wanted) {
        return switch (wanted) {
            case 0 -> Acks.NONE;
            case 1 -> Acks.LEADER;
            case -1 -> Acks.ALL;
            default -> null;
        };
    }

    /** One request's appends, and the answer that they fill in. */
    private final class Production {
        private final ProduceRequestData request;
        private final Exchange exchange;
        private final @Nullable Acks acks;
        private final ProduceResponseData response = new ProduceResponseData();
        private final Countdown appends = new Countdown(this::finish);
        private @Nullable String lastRefusal;

        Production(ProduceRequestData request, Exchange exchange) {
            this.request = request;
            this.exchange = exchange;
            this.acks = acks(request.acks());
        }

        void start() {
            MetadataImage image = service.metadata().image();
            for (TopicProduceData data : request.topicData()) {
                Topic topic = byId() ? image.topic(Uuids.fromWire(data.topicId())) : image.topic(data.name());
                var answers = new TopicProduceResponse().setName(data.name()).setTopicId(data.topicId());
                response.responses().add(answers);
                for (PartitionProduceData partition : data.partitionData()) {
                    var answer = new PartitionProduceResponse().setIndex(partition.index());
                    answers.partitionResponses().add(answer);
                    append(topic, partition, answer);
                }
            }
            appends.start();
        }

        private boolean byId() {
            return exchange.version() >= TOPIC_ID_VERSION;
        }

        private void append(@Nullable Topic topic, PartitionProduceData data, PartitionProduceResponse answer) {
            if (acks == null) {
                refuse(answer, KafkaError.INVALID_REQUIRED_ACKS, "acks is " + request.acks() + "; use 0, 1 or -1");
            } else if (topic == null) {
                var error = byId() ? KafkaError.UNKNOWN_TOPIC_ID : KafkaError.UNKNOWN_TOPIC_OR_PARTITION;
                refuse(answer, error, "the topic does not exist; create it first");
            } else if (data.records() instanceof MemoryRecords records) {
                var id = new PartitionId(topic.id(), data.index());
                Consumer<AppendOutcome> callback = appends.expect(outcome -> record(id, outcome, answer));
                service.localLogs().append(id, records.buffer(), acks, Math.max(0, request.timeoutMs()), callback);
            } else {
                refuse(answer, KafkaError.INVALID_RECORD, "the records are null; send exactly one batch");
            }
        }

        private void record(PartitionId id, AppendOutcome outcome, PartitionProduceResponse answer) {
            if (outcome instanceof AppendOutcome.Done done) {
                answer.setBaseOffset(done.baseOffset())
                        .setLogStartOffset(done.logStart())
                        .setLogAppendTimeMs(done.appendTimeMs());
            } else if (outcome instanceof AppendOutcome.Refused refused) {
                KafkaError error = errorFor(refused.failure());
                refuse(answer, error, refused.failure().message());
                blame(refused.failure(), answer);
                hint(id, error, answer);
            } else if (outcome instanceof AppendOutcome.Unknown unknown) {
                refuse(
                        answer,
                        KafkaError.ofUnknownOutcome(unknown.failure()),
                        unknown.failure().message());
            }
        }

        private KafkaError errorFor(Failure failure) {
            return switch (failure.code()) {
                case LEADER_NOT_AVAILABLE -> KafkaError.NOT_LEADER_OR_FOLLOWER;
                case STORAGE_ERROR, DISK_FULL ->
                    exchange.version() < STORAGE_ERROR_VERSION
                            ? KafkaError.NOT_LEADER_OR_FOLLOWER
                            : KafkaError.of(failure);
                default -> KafkaError.of(failure);
            };
        }

        private void refuse(PartitionProduceResponse answer, KafkaError error, String message) {
            answer.setErrorCode(exchange.report(error)).setErrorMessage(message).setBaseOffset(-1);
            lastRefusal = message;
        }

        /** A client gives the answer's message to each record that has none of its own. */
        private void blame(Failure failure, PartitionProduceResponse answer) {
            for (int index : failure.records()) {
                answer.recordErrors().add(new BatchIndexAndErrorMessage().setBatchIndex(index));
            }
        }

        private void hint(PartitionId id, KafkaError error, PartitionProduceResponse answer) {
            LeaderHint hint = ClusterView.of(service, exchange).leaderHint(id, error, service.nodeId());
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

        private void finish() {
            if (acks != Acks.NONE) {
                exchange.answer(response);
            } else if (lastRefusal == null) {
                exchange.answerNothing();
            } else {
                // The only way to make such a producer look at the metadata again.
                exchange.hangUp("a Produce request with acks=0 failed: " + lastRefusal);
            }
        }
    }
}
