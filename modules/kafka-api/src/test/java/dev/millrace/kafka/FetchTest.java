package dev.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.broker.Fetched;
import dev.millrace.kafka.ScriptedLogs.Reader;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchRequestData.ForgottenTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.Test;

class FetchTest extends PortFixture {
    private static final int BY_NAME = 12;
    private static final int BY_ID = 18;
    private static final Failure UNKNOWN = ErrorCode.UNKNOWN_TOPIC_OR_PARTITION.because("gone");

    private final Topic orders = topic("orders", 1000, 1);
    private final Client client = connect();

    @Test
    void aFullFetchListsWhatWasAskedForInOrderWhateverItsSize() {
        client.send(fetch(0, -1, orders, 5, 2, 0, 3, 1), BY_ID);
        logs.lastReader().answer(batches(0, 100_000), batches(1, 5000), batches(2, 10), batches(3, 0));

        FetchResponseData response = client.receive();
        assertThat(response.sessionId()).isZero();
        assertThat(partitions(response))
                .extracting(PartitionData::partitionIndex, it -> ((MemoryRecords) it.records()).buffer())
                .containsExactly(
                        tuple(2, bytes(10)), tuple(0, bytes(100_000)), tuple(3, bytes(0)), tuple(1, bytes(5000)));
        assertThat(logs.lastReader().closed).isTrue();
    }

    @Test
    void anIncrementalFetchTouchesOnlyWhatChanged() {
        int session = open(BY_ID, IntStream.range(0, 1000).toArray());
        Reader reader = logs.lastReader();
        var forgotten =
                new ForgottenTopic().setTopicId(Uuids.toWire(orders.id())).setPartitions(List.of(8));
        client.send(fetch(session, 1, orders, 42, 7).setForgottenTopicsData(List.of(forgotten)), BY_ID);
        reader.answer(batches(9, 100));

        assertThat(reader.seeks).isEqualTo(1001);
        assertThat(reader.offsets).hasSize(999).containsEntry(partition(7), 42L).doesNotContainKey(partition(8));
        assertThat(partitions(client.receive()))
                .extracting(
                        PartitionData::partitionIndex, PartitionData::highWatermark, PartitionData::lastStableOffset)
                .containsExactly(tuple(9, 50L, 50L));
    }

    @Test
    void aSessionChecksItsIdItsEpochAndItsWayOfNamingTopics() {
        int session = open(BY_ID, 0);

        assertThat(refusal(fetch(session + 1, 1, orders, 0), BY_ID)).isEqualTo(Errors.FETCH_SESSION_ID_NOT_FOUND);
        assertThat(refusal(fetch(session, 2, orders, 0), BY_ID)).isEqualTo(Errors.INVALID_FETCH_SESSION_EPOCH);
        assertThat(refusal(fetch(session, 1, orders, 0), BY_NAME)).isEqualTo(Errors.FETCH_SESSION_TOPIC_ID_ERROR);
    }

    @Test
    void closingASessionAnswersItsWaitingFetch() {
        int session = open(BY_ID, 0);
        client.send(fetch(session, 1, orders, 0), BY_ID);
        client.send(fetch(session, -1, orders, 0), BY_ID);

        assertThat(client.<FetchResponseData>receive().responses()).isEmpty();
        assertThat(logs.readers.get(0).closed).isTrue();
    }

    @Test
    void aClosedConnectionEndsItsWaitingFetch() {
        client.send(fetch(0, 0, orders, 0, 0), BY_ID);
        client.close();

        assertThat(logs.lastReader().closed).isTrue();
    }

    @Test
    void anUnusedSessionExpires() {
        int session = open(BY_ID, 0);
        simulation.runFor(FetchSessions.MAX_IDLE_MS - 1000);
        assertThat(logs.lastReader().closed).isFalse();

        simulation.runFor(30_000);
        assertThat(logs.lastReader().closed).isTrue();
        assertThat(refusal(fetch(session, 1, orders, 0), BY_ID)).isEqualTo(Errors.FETCH_SESSION_ID_NOT_FOUND);
    }

    @Test
    void sessionsAreBoundedInNumberAndInPartitions() {
        var sessions = new FetchSessions(machine.loop(), logs);
        assertThat(sessions.open(true, FetchSessions.MAX_PARTITIONS + 1).id()).isEqualTo(FetchSession.NO_ID);

        List<FetchSession> kept = Stream.generate(() -> sessions.open(true, 1))
                .limit(FetchSessions.MAX_SESSIONS)
                .toList();
        assertThat(kept).noneMatch(session -> session.id() == FetchSession.NO_ID);
        assertThat(sessions.open(true, 1).id()).isEqualTo(FetchSession.NO_ID);

        sessions.close(kept.get(0));
        assertThat(sessions.open(true, 1).id()).isNotEqualTo(FetchSession.NO_ID);
    }

    @Test
    void aNameFollowsItsTopicWhenThatIsMadeAgain() {
        int session = open(BY_NAME, 0, 1);
        Reader reader = logs.lastReader();
        Topic again = topic("orders", 2, 1);
        client.send(fetch(session, 1, orders, 0), BY_NAME);
        reader.answer(Fetched.failed(partition(0), UNKNOWN));
        assertThat(errors(client.receive())).containsExactly(Errors.UNKNOWN_TOPIC_OR_PARTITION);

        client.send(fetch(session, 2, orders, 0), BY_NAME);
        assertThat(reader.offsets).containsOnlyKeys(new PartitionId(again.id(), 0), new PartitionId(again.id(), 1));
    }

    @Test
    void aNameFindsATopicThatIsMadeLater() {
        client.send(fetch(0, 0, new Topic(orders.id(), "late", List.of(), orders.settings()), 3, 0), BY_NAME);
        Reader reader = logs.lastReader();
        reader.answer(Fetched.failed(reader.offsets.keySet().iterator().next(), UNKNOWN));
        FetchResponseData response = client.receive();
        assertThat(response.responses().get(0).topic()).isEqualTo("late");
        assertThat(errors(response)).containsExactly(Errors.UNKNOWN_TOPIC_OR_PARTITION);

        Topic late = topic("late", 1, 1);
        client.send(fetch(response.sessionId(), 1, late, 0), BY_NAME);
        assertThat(reader.offsets).isEqualTo(Map.of(new PartitionId(late.id(), 0), 3L));
    }

    @Test
    void anIdDoesNotFollowATopicThatIsMadeAgain() {
        topic("orders", 1, 1);

        assertThat(failure(UNKNOWN, BY_ID)).isEqualTo(Errors.UNKNOWN_TOPIC_ID);
    }

    @Test
    void consumersGetOnlyErrorsThatTheirVersionKnows() {
        assertThat(failure(ErrorCode.STORAGE_ERROR.because(""), 5)).isEqualTo(Errors.NOT_LEADER_OR_FOLLOWER);
        assertThat(failure(ErrorCode.STORAGE_ERROR.because(""), 6)).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
        assertThat(failure(ErrorCode.OFFSET_NOT_AVAILABLE.because(""), 10)).isEqualTo(Errors.NOT_LEADER_OR_FOLLOWER);
        assertThat(failure(ErrorCode.LEADER_NOT_AVAILABLE.because(""), BY_ID)).isEqualTo(Errors.NOT_LEADER_OR_FOLLOWER);
    }

    @Test
    void fetchesShrinkWhileTooManyAnswersAreUnsent() {
        int size = 32 << 20;
        ByteBuf shared = allocator.directBuffer(size).writerIndex(size);
        for (long unsent = 0; unsent < Traffic.MAX_UNSENT_BYTES; unsent += size) {
            Client stuck = connect();
            stuck.send(fetch(0, -1, orders, 0, 0), BY_ID); // never answered, so the next cannot be sent
            stuck.send(fetch(0, -1, orders, 0, 0), BY_ID);
            logs.lastReader().answer(new Fetched(partition(0), null, 0, 50, shared.retainedSlice(), 50));
        }
        shared.release();

        client.send(fetch(0, -1, orders, 0, 0), BY_ID);
        assertThat(logs.lastReader().maxBytes).isEqualTo(Traffic.SHRUNK_ANSWER_BYTES);
    }

    private int open(int version, int... indexes) {
        client.send(fetch(0, 0, orders, 0, indexes), version);
        logs.lastReader()
                .answer(IntStream.of(indexes)
                        .mapToObj(index -> batches(index, 0))
                        .toArray(Fetched[]::new));
        FetchResponseData response = client.receive();
        assertThat(partitions(response)).hasSize(indexes.length);
        return response.sessionId();
    }

    private Errors refusal(FetchRequestData request, int version) {
        client.send(request, version);
        return Errors.forCode(client.<FetchResponseData>receive().errorCode());
    }

    private Errors failure(Failure failure, int version) {
        client.send(fetch(0, -1, orders, 0, 0), version);
        logs.lastReader().answer(Fetched.failed(partition(0), failure));
        FetchResponseData response = client.receive();
        assertThat(partitions(response).get(0).records()).isEqualTo(MemoryRecords.EMPTY);
        return errors(response).get(0);
    }

    private PartitionId partition(int index) {
        return new PartitionId(orders.id(), index);
    }

    private Fetched batches(int index, int size) {
        return new Fetched(
                partition(index), null, 0, 50, allocator.directBuffer(size).writeBytes(bytes(size)), 50);
    }

    private static ByteBuffer bytes(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return ByteBuffer.wrap(bytes);
    }

    private static FetchRequestData fetch(int session, int epoch, Topic topic, long offset, int... indexes) {
        var wanted = new FetchTopic()
                .setTopic(topic.name())
                .setTopicId(Uuids.toWire(topic.id()))
                .setPartitions(IntStream.of(indexes)
                        .mapToObj(index ->
                                new FetchPartition().setPartition(index).setFetchOffset(offset))
                        .toList());
        return new FetchRequestData()
                .setSessionId(session)
                .setSessionEpoch(epoch)
                .setTopics(indexes.length == 0 ? List.of() : List.of(wanted));
    }

    private static List<PartitionData> partitions(FetchResponseData response) {
        return response.responses().stream()
                .flatMap(topic -> topic.partitions().stream())
                .toList();
    }

    private static List<Errors> errors(FetchResponseData response) {
        return partitions(response).stream()
                .map(partition -> Errors.forCode(partition.errorCode()))
                .toList();
    }
}
