package dev.millrace.metadata.controller;

import dev.millrace.metadata.settings.ClusterSettings;
import dev.millrace.metadata.settings.FileVotes;
import dev.millrace.metadata.settings.Setting;
import dev.millrace.metadata.settings.Settings;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides when the cluster follows its nodes' files, and says what came of them. */
final class NodeFiles {
    private static final Logger log = LoggerFactory.getLogger(Controller.class);

    private final Tenure tenure;
    private final Ledger ledger;
    private final SettingDecisions decisions;
    private final long leaseMs;
    private ClusterSettings seen;
    private boolean awaitsCrashes;

    NodeFiles(Tenure tenure, Ledger ledger, SettingDecisions decisions, long leaseMs) {
        this.tenure = tenure;
        this.ledger = ledger;
        this.decisions = decisions;
        this.leaseMs = leaseMs;
        seen = ledger.state().image().settings();
    }

    /** For the active controller's own file, and those of nodes that do not register. */
    void take(int nodeId, Map<String, String> file) {
        Draft draft = ledger.draft();
        decisions.takeFile(draft, nodeId, file);
        ledger.propose(draft, "Took the settings that node " + nodeId + " was started with");
        review();
    }

    /** After any decision that may have taken a file. */
    void review() {
        ClusterSettings before = seen;
        ClusterSettings now = ledger.state().image().settings();
        seen = now;
        ledger.afterCommit(() -> Settings.ALL.forEach(setting -> logChange(setting, before, now)));
        if (!awaitsCrashes && !now.followingFiles().equals(now)) {
            // First learn which brokers have crashed: they did so under the old durability.
            awaitsCrashes = true;
            tenure.schedule(2 * leaseMs, this::followFiles);
        }
    }

    private void followFiles() {
        awaitsCrashes = false;
        Draft draft = ledger.draft();
        decisions.followFiles(draft);
        ledger.propose(draft, "Topics that follow the nodes' files are synced from now on");
    }

    private static void logChange(Setting<?> setting, ClusterSettings before, ClusterSettings now) {
        FileVotes votes = now.votes(setting).orElse(null);
        FileVotes former = before.votes(setting).orElse(null);
        String name = setting.brokerName();
        if (votes == null) {
            if (former != null) {
                log.info("No node's file gives {} any longer", name);
            }
        } else if (votes.differ()) {
            if (!votes.equals(former)) {
                log.warn("The nodes' files differ on {}, so they give '{}' ({})", name, votes.winner(), votes.reason());
            }
        } else if (former == null || former.differ() || !former.winner().equals(votes.winner())) {
            log.info("The nodes' files give {}='{}' ({})", name, votes.winner(), votes.reason());
        }
    }
}
