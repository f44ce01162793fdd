package dev.millrace.chaos.real.faults;

import dev.millrace.chaos.real.cluster.Node;
import java.util.List;

/** Signals. */
final class ProcessFaults {
    private ProcessFaults() {}

    static void kill(Scene scene, List<Node> victims) {
        scene.say(victims);
        scene.cluster().kill(victims);
        scene.holdBriefly();
        scene.cluster().start();
    }

    static void stop(Scene scene) {
        Node victim = scene.anyNode();
        scene.say(List.of(victim));
        scene.cluster().stop(victim);
        scene.holdBriefly();
        victim.start();
    }

    static void freeze(Scene scene) {
        List<Node> victims = List.of(scene.anyNode());
        scene.say(victims);
        scene.cluster().freeze(victims);
        scene.hold();
        scene.cluster().thaw(victims);
    }
}
