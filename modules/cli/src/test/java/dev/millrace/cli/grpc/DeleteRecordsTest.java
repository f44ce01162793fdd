package dev.millrace.cli.grpc;

import static dev.millrace.cli.grpc.Stubs.assertFails;
import static dev.millrace.cli.grpc.Stubs.values;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.BrokerLogDir;
import dev.millrace.proto.v1.CreateTopicRequest;
import dev.millrace.proto.v1.DeleteRecordsRequest;
import dev.millrace.proto.v1.Deletion;
import dev.millrace.proto.v1.DeletionResult;
import dev.millrace.proto.v1.DescribeLogDirsRequest;
import dev.millrace.proto.v1.Format;
import dev.millrace.proto.v1.SubscribeRequest;
import dev.millrace.proto.v1.SubscribeResponse;
import io.grpc.Status;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class DeleteRecordsTest extends OnSharedCluster {
    private final String topic = node.createTopic();

    @BeforeEach
    void fill() {
        for (int partition = 0; partition < 3; partition++) {
            node.produce(topic, partition, "a", "b", "c");
        }
    }

    @Test
    void eachPartitionHasItsOwnOutcomeWhoeverLeadsIt() {
        List<DeletionResult> results =
                delete(in(0).setBeforeOffset(2), in(1).setEverything(true), in(2).setBeforeOffset(4));

        assertThat(results.get(0).getLogStart()).isEqualTo(2);
        assertThat(results.get(1).getLogStart()).isEqualTo(3);
        assertThat(results.get(2).getError().getReason()).isEqualTo("OFFSET_OUT_OF_RANGE");
        assertThat(results.get(2).getError().getOutcomeUnknown()).isFalse();
        assertThat(values(node.fetch(topic, 0, 2).getRecordsList())).containsExactly("c");
        assertFails(Status.Code.OUT_OF_RANGE, ErrorCode.OFFSET_OUT_OF_RANGE, () -> node.fetch(topic, 1, 2));
    }

    @Test
    @Tag("A28")
    void everyReplicaHasTheStartByTheTimeOfTheAnswer() {
        delete(in(1).setBeforeOffset(2));

        var request = DescribeLogDirsRequest.newBuilder().addTopics(topic).build();
        assertThat(node.cluster.describeLogDirs(request).getLogDirsList())
                .extracting(dir -> dir.getTopics(0).getReplicas(1).getLogStart())
                .containsExactly(2L, 2L, 2L);
    }

    @Test
    void aResponseHoldsOneLargeBatchThatHadToBeCutToTheStart() {
        var wide = CreateTopicRequest.newBuilder().setTopic(Stubs.newName());
        for (int partition = 0; partition < 3; partition++) {
            wide.addAssignmentsBuilder().addReplicas(1);
        }
        String name = node.topics.createTopic(wide.build()).getTopic().getName();
        for (int partition = 0; partition < 3; partition++) {
            node.produce(name, partition, "x".repeat(100_000), "kept");
            delete(in(partition).setTopic(name).setBeforeOffset(1));
        }
        var request = SubscribeRequest.newBuilder().setFormat(Format.FORMAT_BATCHES);
        request.addSourcesBuilder().setTopic(name);

        Iterator<SubscribeResponse> stream = node.logs.subscribe(request.build());

        for (int response = 0; response < 3; response++) {
            assertThat(stream.next().getPartitionsList())
                    .singleElement()
                    .matches(entry ->
                            entry.getNextOffset() == 2 && entry.getBatches().size() < 100);
        }
    }

    @Test
    void aMistakeAnywhereInTheRequestDeletesNothing() {
        Deletion.Builder good = in(0).setEverything(true);
        for (Deletion.Builder bad : List.of(
                in(1),
                in(1).setEverything(false),
                in(1).setBeforeOffset(-1),
                in(1).setEverything(true).clearPartition(),
                in(0).setBeforeOffset(1))) {
            assertFails(Status.Code.INVALID_ARGUMENT, ErrorCode.INVALID_REQUEST, () -> delete(good, bad));
        }
        assertFails(
                Status.Code.NOT_FOUND,
                ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
                () -> delete(good, in(3).setEverything(true)));

        assertThat(node.fetch(topic, 0, 0).getRecordsCount()).isEqualTo(3);
    }

    @Test
    void logDirsAreOfTheBrokersThatAreNamed() {
        var request = DescribeLogDirsRequest.newBuilder().addNodeIds(3).addNodeIds(2);

        assertThat(node.cluster.describeLogDirs(request.build()).getLogDirsList())
                .allMatch(dir -> dir.getReplicaCount() >= 3 && dir.getReplicaBytes() > 0 && dir.getTopicsCount() == 0)
                .extracting(BrokerLogDir::getNodeId)
                .containsExactly(2, 3);
        assertFails(
                Status.Code.INVALID_ARGUMENT,
                ErrorCode.INVALID_REQUEST,
                () -> node.cluster.describeLogDirs(request.addNodeIds(9).build()));
    }

    private Deletion.Builder in(int partition) {
        return Deletion.newBuilder().setTopic(topic).setPartition(partition);
    }

    private List<DeletionResult> delete(Deletion.Builder... deletions) {
        var request = DeleteRecordsRequest.newBuilder();
        Stream.of(deletions).forEach(request::addDeletions);
        return node.logs.deleteRecords(request.build()).getResultsList();
    }
}
