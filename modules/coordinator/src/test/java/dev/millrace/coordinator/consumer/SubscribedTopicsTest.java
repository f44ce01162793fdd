package dev.millrace.coordinator.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.TopicNames;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SubscribedTopicsTest {
    private final Hosted hosted = new Hosted();
    private final Client ann = new Client(hosted, "ann", "orders");

    private void assertSoonOwns(Set<PartitionId> partitions) {
        hosted.simulation.runFor(20);
        assertThat(ann.owned).isEqualTo(partitions);
    }

    @Test
    @Tag("A13")
    void aTopicIsFollowedAsItAppearsGrowsVanishesAndIsMadeAgain() {
        ann.follow();
        assertThat(hosted.announced).containsExactly("orders");
        hosted.topics.create("orders", 1);
        assertSoonOwns(hosted.partitions("orders", 0));
        hosted.topics.grow("orders", 2);
        assertSoonOwns(hosted.partitions("orders", 0, 1));
        hosted.topics.delete("orders");
        assertSoonOwns(Set.of());
        hosted.topics.create("orders", 1);
        assertSoonOwns(hosted.partitions("orders", 0));
    }

    @Test
    void aPatternMatchesWholeNamesAndNoInternalTopic() {
        Stream.of("eu-sets", "eu-sets-old", TopicNames.OFFSETS).forEach(name -> hosted.topics.create(name, 1));
        ann.topics = null;
        ann.pattern = ".*sets";
        ann.follow();
        assertSoonOwns(hosted.partitions("eu-sets", 0));

        hosted.topics.create("us-sets", 1);
        assertThat(hosted.announced).containsExactly("eu-sets", "us-sets");
        hosted.topics.delete("eu-sets");
        assertThat(hosted.announced).containsExactly("us-sets");
        assertSoonOwns(hosted.partitions("us-sets", 0));
    }

    @Test
    void aSubscriptionChangesOnlyInThePartThatIsGiven() {
        Stream.of("orders", "audit").forEach(name -> hosted.topics.create(name, 1));
        ann.beat();
        ann.topics = null;
        ann.pattern = "au.*";
        assertThat(ann.beat().owned).hasSize(2);
        ann.pattern = "";
        assertThat(ann.beat().owned).isEqualTo(hosted.partitions("orders", 0));
        assertThat(hosted.announced).containsExactly("orders");
    }

    @Test
    void otherTopicsCostNoRecord() {
        ann.pattern = "or.*";
        ann.beat();
        int recorded = hosted.entriesRecorded;
        hosted.topics.create("audit", 1);
        hosted.topics.delete("audit");
        assertThat(hosted.entriesRecorded).isEqualTo(recorded);
    }

    @Test
    @Tag("A42")
    void aNewCoordinatorCatchesUpWithTopicsThatChangedWhileThereWasNone() {
        ann.pattern = "or.*";
        ann.beat();
        hosted.host.stallCommits();
        hosted.topics.create("oranges", 1);
        hosted.failOver();

        assertThat(hosted.group.subscriptions().topics()).contains("oranges");
        ann.follow();
        assertSoonOwns(hosted.partitions("oranges", 0));
    }

    @Test
    void aCostlyPatternIsMatchedInSlicesAndNothingIsRevokedMeanwhile() {
        IntStream.range(0, 50).forEach(n -> hosted.topics.create("x".repeat(200) + n, 1));
        ann.pattern = "x+\\d+|y{900}";
        ann.beat();
        assertThat(hosted.group.subscriptions().opaque()).isTrue();
        hosted.simulation.runFor(50);
        assertThat(ann.beat().owned).hasSize(50);

        hosted.failOver();
        assertThat(ann.beat().owned).hasSize(50);
        hosted.simulation.runFor(50);
        assertThat(hosted.isStable()).isTrue();
        assertThat(hosted.group.subscriptions().opaque()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "((a{1000}){1000}){1000}",
                "a{1000}\\Q\\E{1000}\\Q\\E{1000}",
                "(a{100}){100}",
                "a{99999999999999999999}",
                "(?i)\\x{1c80}",
                "(?i)\u1c80",
                "(a)\\1",
                "(?=a)",
                "\\pL"
            })
    void aPatternThatCannotBeMatchedCheaplyIsRefused(String pattern) {
        assertThat(TopicPattern.whyInvalid(pattern)).map(Failure::code).contains(ErrorCode.INVALID_PATTERN);
    }

    @Test
    void patternsUpToTheLimitsWork() {
        hosted.topics.create("a", 1);
        int depth = TopicPattern.LENGTH_MAX / 2 - 1;
        for (String pattern : List.of(
                "a|t-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
                "(".repeat(depth) + "a" + ")".repeat(depth), "(a?){1000}", "a{0,1000}b{0,1000}")) {
            ann.pattern = pattern;
            assertThat(ann.beat().owned).hasSize(1);
        }
        assertThat(TopicPattern.whyInvalid("a".repeat(TopicPattern.LENGTH_MAX + 1)))
                .isPresent();
    }
}
