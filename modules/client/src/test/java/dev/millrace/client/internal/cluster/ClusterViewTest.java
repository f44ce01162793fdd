package dev.millrace.client.internal.cluster;

import static dev.millrace.client.internal.cluster.ScriptedCluster.address;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.transport.ScriptedTransport.Exchange;
import dev.millrace.proto.v1.Cluster;
import dev.millrace.proto.v1.ClusterServiceGrpc;
import dev.millrace.proto.v1.GetMetadataResponse;
import dev.millrace.proto.v1.WatchMetadataRequest;
import dev.millrace.proto.v1.WatchMetadataResponse;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClusterViewTest {
    private final ScriptedCluster cluster = new ScriptedCluster();
    private TopicView orders;

    @BeforeEach
    void followATopic() {
        cluster.createTopic("orders", 1);
        orders = cluster.await(cluster.view.lookUp("orders", false));
    }

    private Exchange<WatchMetadataRequest, WatchMetadataResponse> watch() {
        return cluster.transport
                .openCalls(ClusterServiceGrpc.getWatchMetadataMethod())
                .get(0);
    }

    @Test
    void aQuietClusterKeepsItsWatch() {
        var first = watch();
        cluster.view.doubt();
        cluster.transport.advance(60_000);

        assertThat(watch()).isSameAs(first);
    }

    @Test
    void anUnknownTopicFailsWithoutWaiting() {
        assertThatThrownBy(() -> cluster.await(cluster.view.lookUp("odrers", false)))
                .hasCauseInstanceOf(MillraceException.UnknownTopic.class)
                .hasMessageContaining("'odrers' does not exist");
    }

    @Test
    void aFrozenNodeIsLeftForAnother() {
        cluster.freeze(1);
        cluster.elect("orders", 0, 2);
        assertThat(orders.leader(0)).isEqualTo(1);

        cluster.transport.advance(1_300);

        assertThat(orders.leader(0)).isEqualTo(2);
        assertThat(cluster.transport.reconnected).containsExactly(address(1));
    }

    @Test
    void aNodeThatIsCutOffIsLeftOnceItIsDoubted() {
        cluster.cutOff(1);
        cluster.elect("orders", 0, 3);

        cluster.view.doubt();
        cluster.transport.advance(0);

        assertThat(orders.leader(0)).isEqualTo(3);
    }

    @Test
    void aNodeThatKnowsMoreGetsTimeForItsSnapshot() {
        var newer = GetMetadataResponse.newBuilder().setCluster(cluster.await(cluster.requests.cluster()));
        cluster.cutOff(1);
        cluster.elect("orders", 0, 3);
        cluster.freeze(2);
        cluster.view.doubt();
        var asked = cluster.transport.openCalls(ClusterServiceGrpc.getGetMetadataMethod());
        asked.get(0).answer(newer.setVersion(Long.MAX_VALUE).build());

        cluster.transport.advance(600);
        cluster.view.doubt();
        cluster.transport.advance(0);

        assertThat(watch().node).isEqualTo(address(2));
    }

    @Test
    void aNodeThatIsAskedInDoubtAndSaysNothingGetsANewConnection() {
        cluster.freeze(2);

        cluster.view.doubt();
        cluster.transport.advance(1_300);

        assertThat(cluster.transport.reconnected).containsExactly(address(2));
    }

    @Test
    void theViewNeverGoesBack() {
        cluster.cutOff(2);
        cluster.elect("orders", 0, 3);

        watch().breakOff();
        cluster.transport.advance(100);

        assertThat(watch().node).isEqualTo(address(3));
        assertThat(orders.leader(0)).isEqualTo(3);
    }

    @Test
    void aNodeOfAnotherClusterIsNotBelieved() {
        cluster.freeze(2);
        watch().breakOff();
        cluster.transport.advance(10);

        watch().answer(WatchMetadataResponse.newBuilder()
                .setVersion(999)
                .setCluster(Cluster.newBuilder().setId("other"))
                .build());
        cluster.transport.advance(100);

        assertThat(orders.isDeleted()).isFalse();
        assertThat(watch().node).isEqualTo(address(3));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDeletionThatWasMissedShowsInTheNextSnapshot(boolean madeAgain) {
        cluster.freeze(1);
        cluster.deleteTopic("orders");
        if (madeAgain) {
            cluster.createTopic("orders", 2);
        }

        cluster.transport.advance(1_300);

        assertThat(orders.isDeleted()).isTrue();
    }

    @Test
    void aLookUpWaitsForTheWatchToCatchUp() {
        cluster.cutOff(1);
        cluster.createTopic("orders", 2, 2);
        cluster.nodes.prefer(address(2));

        CompletableFuture<TopicView> found = cluster.view.lookUp("orders", false);
        cluster.transport.advance(100);
        assertThat(found).isNotDone();
        cluster.view.doubt();

        assertThat(cluster.await(found).partitionCount()).isEqualTo(2);
    }
}
