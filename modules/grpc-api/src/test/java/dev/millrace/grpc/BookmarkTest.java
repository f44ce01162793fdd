package dev.millrace.grpc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.Edge;
import dev.millrace.proto.v1.EpochStart;
import dev.millrace.proto.v1.FetchRequest;
import dev.millrace.proto.v1.FetchResponse;
import dev.millrace.proto.v1.Source;
import dev.millrace.proto.v1.SubscribeRequest;
import dev.millrace.proto.v1.SubscribeResponse;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import dev.millrace.service.Service;
import io.grpc.Status;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Fetch and Subscribe through changes of leader and unreadable logs. A log is written as its records' leader epochs. */
class BookmarkTest {
    private static final int LATER_EPOCH = 9;

    private final Simulation sim = new Simulation(1);
    private final Machine node = sim.addMachine("node");
    private final ScriptedPartition partition = new ScriptedPartition(node.loop());
    private final Service service = partition.service();

    @Tag("A4")
    @ParameterizedTest
    @CsvSource({
        "0000, 009999, 2",
        "0000, 99999, 0",
        "0000, 00, 2",
        "0022, 000000, 2", // The new leader kept a tail of epoch 0 that the old one never had.
        "00224, 01133, 1",
        "00224, 00033, 2"
    })
    void aDivergenceIsPlacedExactlyWhetherOrNotTheLogHasGrownAgain(String read, String later, long offset) {
        lead(5, read);
        FetchResponse first = fetch(from(0)).sent.get(0);
        var stream = subscribe(Source.newBuilder());

        lead(LATER_EPOCH, later);
        var second = fetch(from(first.getNextOffset()).addAllHistory(first.getHistoryList()));

        assertThat(second.status.getCode()).isEqualTo(Status.Code.FAILED_PRECONDITION);
        assertThat(List.of(second.error, stream.error)).allSatisfy(error -> {
            assertThat(error.getReason()).isEqualTo("LOG_DIVERGED");
            assertThat(error.getDivergenceOffset()).isEqualTo(offset);
        });
        assertThat(recordCount(stream)).isEqualTo(read.length());
        assertThat(fetch(from(offset).addAllHistory(first.getHistoryList())).status)
                .isEqualTo(Status.OK);
    }

    @Tag("A4")
    @ParameterizedTest
    @CsvSource({"'', 99", "00, 00", "00, 0000", "0022, 002233", "0025, 00259"})
    void aLeaderThatHoldsAllThatWasReadIsReadOn(String read, String later) {
        lead(5, read);
        var fromStart = subscribe(Source.newBuilder());
        var fromEnd = subscribe(Source.newBuilder().setEdge(Edge.EDGE_END));

        lead(LATER_EPOCH, later);

        assertThat(recordCount(fromStart)).isEqualTo(later.length());
        assertThat(recordCount(fromEnd)).isEqualTo(later.length() - read.length());
        assertThat(fromStart.status).isNull();
        assertThat(fromEnd.status).isNull();
    }

    @Test
    @Tag("A4")
    void aReaderThatWaitsAtTheEndLearnsOfACutThoughItHasReadNothing() {
        lead(1, "0000");
        var stream = subscribe(Source.newBuilder().setEdge(Edge.EDGE_END));

        lead(LATER_EPOCH, "009999");

        assertThat(stream.error.getDivergenceOffset()).isEqualTo(2);
    }

    @Test
    @Tag("A4")
    void recordsThatAFetchLeftOutAreNoPartOfItsHistory() {
        lead(2, "0022");
        FetchResponse first = fetch(from(0).setMaxRecords(2)).sent.get(0);

        lead(LATER_EPOCH, "009");

        assertThat(fetch(from(2).addAllHistory(first.getHistoryList())).status).isEqualTo(Status.OK);
    }

    @Test
    void aDeposedLeadersShorterLogIsNotTakenForALoss() {
        partition.unclean = false;
        lead(2, "0000");
        FetchResponse first = fetch(from(0)).sent.get(0);

        lead(1, "00"); // The next call reaches a node that has not heard of epoch 2.
        var second = fetch(from(4).addAllHistory(first.getHistoryList()));
        lead(2, "00002");
        sim.runFor(100);

        assertThat(second.status).isEqualTo(Status.OK);
        assertThat(second.sent.get(0).getNextOffset()).isEqualTo(5);
    }

    @Test
    void aLossThatNoElectionExplainsIsReportedInTheEnd() {
        partition.unclean = false;
        lead(0, "0000");
        var stream = subscribe(Source.newBuilder());

        lead(1, "00");
        sim.runFor(Bookmark.PATIENCE_MS);

        assertThat(stream.error.getDivergenceOffset()).isEqualTo(2);
    }

    @Test
    void aHistoryThatMakesNoSenseIsRefused() {
        lead(2, "0022");
        var future = EpochStart.newBuilder().setLeaderEpoch(3);

        assertThat(fetch(from(1).addHistory(future)).error.getReason()).isEqualTo("UNKNOWN_LEADER_EPOCH");
        assertThat(fetch(from(1).addHistory(future).addHistory(future)).error.getReason())
                .isEqualTo("INVALID_REQUEST");
    }

    @Test
    void aReaderOfTheStartFollowsItUntilItHasBeenToldItsPlace() {
        lead(0, "0000");
        partition.trouble = ErrorCode.STORAGE_ERROR.because("under repair");
        var fromStart = subscribe(Source.newBuilder());
        var fromZero = subscribe(Source.newBuilder().setOffset(0));

        partition.start = 3;
        partition.trouble = null;
        sim.runFor(200);

        assertThat(recordCount(fromStart)).isEqualTo(1);
        assertThat(fromZero.error.getReason()).isEqualTo("OFFSET_OUT_OF_RANGE");

        partition.start = 5;
        lead(0, "000000");

        assertThat(fromStart.error.getReason()).isEqualTo("OFFSET_OUT_OF_RANGE");
    }

    @Test
    void aRepairIsWaitedOut() {
        lead(0, "00");
        partition.trouble = ErrorCode.STORAGE_ERROR.because("under repair");
        var stream = subscribe(Source.newBuilder());
        var byTime = subscribe(Source.newBuilder().setTimeMs(0));
        var once = fetch(from(0));
        sim.runFor(Bookmark.PATIENCE_MS / 2);

        partition.trouble = null;
        sim.runFor(200);

        assertThat(List.of(recordCount(stream), recordCount(byTime))).containsOnly(2);
        assertThat(once.sent.get(0).getRecordsCount()).isEqualTo(2);
    }

    @Test
    void aLogThatStaysUnreadableIsReportedWithItsCause() {
        lead(0, "00");
        partition.trouble = ErrorCode.STORAGE_ERROR.because("no replica has a good copy");
        var stream = subscribe(Source.newBuilder());
        var once = fetch(from(0));

        sim.runFor(Bookmark.PATIENCE_MS);

        assertThat(List.of(stream.error, once.error)).containsOnly(ApiErrors.toError(partition.trouble, false));
    }

    private void lead(int leaderEpoch, String log) {
        partition.lead(leaderEpoch, log.chars().mapToObj(digit -> digit - '0').toList());
        sim.runFor(100);
    }

    private static FetchRequest.Builder from(long offset) {
        return FetchRequest.newBuilder().setTopic("t").setOffset(offset);
    }

    private ScriptedTransport<FetchResponse> fetch(FetchRequest.Builder request) {
        var transport = new ScriptedTransport<FetchResponse>();
        node.run(() -> transport.start(
                node.loop(), call -> new Fetch(service, new TopicLookup(service), request.build(), call).start()));
        sim.runFor(100);
        return transport;
    }

    private ScriptedTransport<SubscribeResponse> subscribe(Source.Builder source) {
        var request =
                SubscribeRequest.newBuilder().addSources(source.setTopic("t")).build();
        var transport = new ScriptedTransport<SubscribeResponse>();
        node.run(() -> transport.start(
                node.loop(), call -> new Subscribe(service, new TopicLookup(service), request, call).start()));
        sim.runFor(100);
        return transport;
    }

    private static int recordCount(ScriptedTransport<SubscribeResponse> stream) {
        return stream.sent.stream()
                .mapToInt(response -> response.getPartitions(0).getRecordsCount())
                .sum();
    }
}
