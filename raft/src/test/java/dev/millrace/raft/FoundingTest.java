package dev.millrace.raft;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class FoundingTest {
    @Test
    @Tag("A47")
    void aMajorityOfEmptyVotersWaitsAndTheLastOneFoundsAtOnce() {
        Cores cores = new Cores(3);
        cores.startEmpty(1);
        cores.startEmpty(2);
        cores.runFor(10_000);
        assertThat(cores.transcript()).isEmpty();

        cores.startEmpty(3);
        cores.settle();

        assertThat(cores.leaderIds()).containsExactly(1);
        assertThat(cores.node(3).log().entry(0).getMembership().getVotersList())
                .containsExactly(
                        cores.node(1).self(),
                        cores.node(2).self(),
                        cores.node(3).self());
    }

    @Test
    @Tag("A47")
    void foundingWaitsUntilEveryVoterHasSeenEveryOtherEmpty() {
        Cores cores = new Cores(3);
        List.of(1, 2, 3).forEach(cores::startEmpty);
        cores.cut(2, 3);
        cores.runFor(5000);
        assertThat(cores.node(1).isEmpty()).isTrue();

        cores.heal();
        assertThat(cores.leaderIds()).containsExactly(1);
    }

    @Test
    void aSingleVoterLeadsAtOnce() {
        assertThat(Cores.founded(1).leader(1).isEstablished()).isTrue();
    }

    @Test
    @Tag("A47")
    void twoWipedVotersOfThreeNeitherFoundAgainNorElect() {
        Cores cores = Cores.founded(3);
        for (int id : List.of(1, 2)) {
            cores.kill(id);
            cores.startEmpty(id);
        }
        cores.runFor(10_000);

        assertThat(cores.leaderIds()).isEmpty();
        assertThat(cores.node(1).isEmpty()).isTrue();
    }

    @Test
    @Tag("A16")
    void aWipedVoterDoesNotElectOneThatLacksACommittedEntry() {
        Cores cores = Cores.founded(3);
        cores.isolate(3);
        cores.propose(1, "x");
        cores.kill(1);
        cores.startEmpty(1);
        cores.heal();
        cores.isolate(2);
        cores.runFor(10_000);
        assertThat(cores.leaderIds()).isEmpty();

        cores.heal();
        cores.runFor(200);
        assertThat(cores.leaderIds()).containsExactly(2);
        assertThat(cores.committed(1)).containsExactly("x");
    }

    @Test
    @Tag("A16")
    void aWipedVotersCopyDoesNotCommit() {
        Cores cores = Cores.founded(3);
        cores.kill(2);
        cores.startEmpty(2);
        cores.kill(3);
        cores.propose(1, "x");
        cores.runFor(2000);

        assertThat(cores.committed(1)).isEmpty();
        assertThat(cores.leaderIds()).isEmpty();
    }

    @Test
    void clusterIdsAreTwentyTwoUrlSafeCharactersThatNeverStartWithADash() {
        Random random = new Random(1);
        assertThat(Stream.generate(() -> Unattached.newClusterId(random)).limit(1000))
                .allMatch(id -> id.matches("\\w[\\w-]{21}"));
    }
}
