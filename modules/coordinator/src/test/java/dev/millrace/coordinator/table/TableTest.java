package dev.millrace.coordinator.table;

import static dev.millrace.coordinator.table.TableNode.bytes;
import static dev.millrace.coordinator.table.TableNode.entries;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A leader's calls, and how they end. */
class TableTest {
    private static final Failure SHORTAGE = ErrorCode.NOT_ENOUGH_REPLICAS.because("only one replica is in sync");

    private final TableNode node = new TableNode(1);
    private final ScriptedLog log = node.log;

    @BeforeEach
    void lead() {
        node.replicate("a=0");
        node.lead();
    }

    @Test
    void aTurnsWritesShareABatchAndReadsSeeThoseBeforeThemOnceCommitted() {
        node.write("b=1");
        node.scan();
        node.write("a", "c=2");
        node.scan();
        node.settle();
        assertThat(node.events).isEmpty();

        node.commit();

        assertThat(node.events).containsExactly("[b=1] committed", "[a=0, b=1]", "[a, c=2] committed", "[b=1, c=2]");
        assertThat(log.appends).isEqualTo(1);
    }

    @Test
    void aWriteIsAnsweredWhileTheStoreIsStalled() {
        node.machine.stallDisk(60_000);

        node.write("b=1");
        node.commit();

        assertThat(node.events).containsExactly("[b=1] committed");
    }

    @Test
    @Tag("A9")
    void aDeposedLeadersWriteIsInDoubtEvenWhenItsOffsetIsCommittedLater() {
        node.write("a=mine");
        node.scan();
        node.settle();

        log.cut(1);
        node.replicate("a=theirs");

        assertThat(node.events).containsExactly("ended NOT_COORDINATOR", "[a=mine] TIMED_OUT", "read NOT_COORDINATOR");
        assertThat(node.whyNoTable().code()).isEqualTo(ErrorCode.NOT_COORDINATOR);
        node.lead();
        assertThat(node.contents()).isEqualTo("[a=theirs]");
    }

    @Test
    @Tag("A42")
    void afterATimeOutTheNextTableWaitsToLearnTheOutcome() {
        node.write("a=1");
        node.settle();

        log.abandonWrites(ErrorCode.TIMED_OUT.because("no answer"));
        node.simulation.runFor(5_000);

        assertThat(node.events).containsExactly("ended COORDINATOR_NOT_AVAILABLE", "[a=1] TIMED_OUT");
        node.commit();
        assertThat(node.contents()).isEqualTo("[a=1]");
    }

    @Test
    void afterARefusalReadsGoOnAndWritersAreWarnedForAMoment() {
        log.refusal = SHORTAGE;

        node.write("a=1");
        node.simulation.runFor(2);

        assertThat(node.events)
                .containsExactly("ended COORDINATOR_NOT_AVAILABLE", "[a=1] COORDINATOR_NOT_AVAILABLE", "opened");
        assertThat(node.table.obstacle().message()).contains("only one replica is in sync");
        assertThat(node.contents()).isEqualTo("[a=0]");
        node.simulation.runFor(Setback.PAUSE_MS);
        assertThat(node.table.obstacle()).isNull();
    }

    @Test
    void aCallerWhoWritesToEveryNewTableDoesNotSpin() {
        log.refusal = SHORTAGE;

        while (node.simulation.nowMs() < 2_000) {
            node.write("a=1");
            node.simulation.runUntil(() -> node.table == null, 100);
            assertThat(node.whyNoTable().message()).contains("only one replica is in sync");
            node.awaitTable();
        }

        assertThat(log.appends).isBetween(5, 10);
    }

    @Test
    void anEndedTableFailsEveryCallAndWritesNothing() {
        Table ended = node.table;
        log.leave();
        node.settle();

        node.table = ended;
        node.write("a=1");
        node.scan();
        node.settle();

        assertThat(node.events)
                .containsExactly("ended NOT_COORDINATOR", "[a=1] NOT_COORDINATOR", "read NOT_COORDINATOR");
        assertThat(log.appends).isZero();
    }

    @Test
    void aConfirmedReadIsAnsweredOnlyByALeaderThatCanStillCommit() {
        node.table.confirmLeadership();
        node.scan();
        node.commit();
        node.table.confirmLeadership();
        node.scan();
        node.settle();

        log.follow();
        node.settle();

        assertThat(node.events).containsExactly("[a=0]", "ended NOT_COORDINATOR", "read NOT_COORDINATOR");
    }

    @ParameterizedTest
    @EnumSource(names = {"NOT_ENOUGH_REPLICAS", "DISK_FULL"})
    @Tag("A9")
    void aLeaderThatCannotCommitAnswersNoConfirmedReadThoughItSeemsToHearTheController(ErrorCode cause) {
        log.refusal = cause.because("nothing commits here");

        node.table.confirmLeadership();
        node.scan();
        node.settle();

        assertThat(node.events)
                .containsExactly("ended COORDINATOR_NOT_AVAILABLE", "read COORDINATOR_NOT_AVAILABLE", "opened");
        assertThat(node.table.obstacle().message()).contains("nothing commits here");
    }

    @Test
    void anEmptyWriteTakesACommitOnlyOnANodeThatHearsNoController() {
        node.write();
        node.settle();
        assertThat(log.appends).isZero();

        node.hearsController = false;
        node.write();
        node.settle();
        assertThat(node.events).containsExactly("[] committed");

        node.commit();
        assertThat(node.events).containsExactly("[] committed", "[] committed");
    }

    @Test
    void aBacklogFirstWarnsWritersAndThenEndsTheTable() {
        List<Entry> mebibyte = List.of(new Entry(bytes("big"), ByteString.copyFrom(new byte[1 << 20])));
        Table table = node.table;
        int writes = 0;
        for (; table.obstacle() == null; writes++) {
            table.write(mebibyte, failure -> {});
        }
        assertThat(writes).isEqualTo(32);
        assertThat(table.obstacle().message()).contains("overloaded");

        for (; writes <= 64; writes++) {
            table.write(mebibyte, failure -> {});
        }
        node.simulation.runFor(2_000);

        assertThat(node.events).containsExactly("ended COORDINATOR_NOT_AVAILABLE", "opened");
        assertThat(node.meters.get("millrace.tables.backlog").gauge().value()).isZero();
    }

    @Test
    void aWriteOverTheLimitIsNotMade() {
        var huge = new Entry(bytes("big"), ByteString.copyFrom(new byte[Table.WRITE_BYTES_MAX]));

        node.table.write(List.of(huge), failure -> node.events.add(failure.get().message()));
        node.settle();

        assertThat(node.events).contains("a change of 8388647 bytes is over the limit of 8388608");
        assertThat(log.appends).isZero();
    }

    @Test
    @Tag("A42")
    void aNewLeaderIsLoadingUntilItsWholeLogIsCommitted() {
        log.follow();
        log.receive(entries("a=1"));
        log.lead();
        node.simulation.runFor(2_000);

        assertThat(node.whyNoTable().code()).isEqualTo(ErrorCode.COORDINATOR_LOADING);
        assertThat(node.meters
                        .get("millrace.tables.led")
                        .tag("state", "loading")
                        .gauge()
                        .value())
                .isEqualTo(1);
        node.commit();
        assertThat(node.contents()).isEqualTo("[a=1]");
    }
}
