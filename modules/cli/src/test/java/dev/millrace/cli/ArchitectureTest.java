package dev.millrace.cli;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

/** The rules of the design that a compiler does not hold. Here, because this module sees all the others. */
class ArchitectureTest {
    private static final List<String> CORE = List.of("storage", "raft", "metadata", "broker", "coordinator", "service");
    /** What each module may use: these, and whatever they may use. */
    private static final Map<String, List<String>> BELOW = Map.ofEntries(
            Map.entry("proto", List.of()),
            Map.entry("runtime", List.of("proto")),
            Map.entry("records", List.of("proto")),
            Map.entry("storage", List.of("runtime", "records")),
            Map.entry("raft", List.of("runtime")),
            Map.entry("metadata", List.of("raft", "records")),
            Map.entry("broker", List.of("metadata", "storage")),
            Map.entry("coordinator", List.of("broker")),
            Map.entry("service", List.of("coordinator")),
            Map.entry("grpc", List.of("service")),
            Map.entry("kafka", List.of("service")),
            Map.entry("console", List.of("service")),
            Map.entry("server", List.of("grpc", "kafka", "console")),
            Map.entry("client", List.of("proto", "records")),
            Map.entry("bench", List.of("client", "storage")),
            Map.entry("cli", List.of("server", "bench")));

    private static final Pattern BANNED_TYPES = Pattern.compile(
            "java\\.lang\\.(Thread|ThreadLocal|ProcessBuilder)|java\\.net\\..*Socket.*|java\\.net\\.InetAddress"
                    + "|java\\.nio\\.channels\\..*Channel|java\\.nio\\.file\\.Files|java\\.io\\.(File|File.*Stream|RandomAccessFile)"
                    + "|java\\.util\\.Timer|java\\.time\\.Clock|java\\.security\\.SecureRandom|io\\.netty\\.(channel|bootstrap)\\..*"
                    + "|java\\.util\\.concurrent\\.(Executors|.*ExecutorService|.*Pool.*|ThreadLocalRandom|CompletableFuture|locks\\..*)");
    private static final Pattern BANNED_CALLS = Pattern.compile(
            "java\\.lang\\.System\\.(nanoTime|currentTimeMillis)\\(\\)|java\\.time\\.\\w+\\.now\\(.*"
                    + "|java\\.lang\\.Math\\.random\\(\\)|java\\.util\\.UUID\\.randomUUID\\(\\)|java\\.util\\.(\\w*Random|Date)\\.<init>\\(\\)"
                    + "|java\\.util\\.Collections\\.shuffle\\(java\\.util\\.List\\)|.*\\.(parallelStream|parallel)\\(\\)");

    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .withImportOption(location -> !location.contains("/dev/millrace/proto/")
                    || location.matches(Pattern.compile(".*/dev/millrace/proto/[^/]*")))
            .withImportOption(location -> !location.contains("/dev/millrace/chaos/"))
            .importPackages("dev.millrace");

    @Test
    void importsPointDownOnly() {
        for (String module : BELOW.keySet()) {
            Set<String> others = new TreeSet<>(BELOW.keySet());
            others.removeAll(usableBy(module));
            noClasses()
                    .that()
                    .resideInAPackage(packageOf(module))
                    .should()
                    .dependOnClassesThat(resideInAnyPackage(packagesOf(others)))
                    .check(PRODUCT);
        }
    }

    @Test
    void everyModuleHasItsPlace() {
        assertThat(PRODUCT.stream()
                        .map(type -> type.getPackageName().split("\\.", -1)[2])
                        .distinct())
                .containsExactlyInAnyOrderElementsOf(BELOW.keySet());
    }

    @Test
    void theSdkUsesProtoAndRecordsAlone() {
        assertThat(usableBy("client")).containsExactlyInAnyOrder("client", "proto", "records");
    }

    @Test
    void kafkasClassesStayInTheKafkaFrontEndAndTheBench() {
        noClasses()
                .that()
                .resideOutsideOfPackages(packagesOf(List.of("kafka", "bench")))
                .should()
                .dependOnClassesThat(resideInAPackage("org.apache.kafka.."))
                .check(PRODUCT);
    }

    @Test
    void theCoreReachesTheWorldOnlyThroughTheRuntimesInterfaces() {
        noClasses()
                .that()
                .resideInAnyPackage(packagesOf(CORE))
                .should()
                .dependOnClassesThat(DescribedPredicate.<JavaClass>describe(
                        "are threads, sockets, files or clocks",
                        type -> BANNED_TYPES.matcher(type.getName()).matches()))
                .orShould()
                .accessTargetWhere(DescribedPredicate.<JavaAccess<?>>describe(
                        "the time or unseeded randomness is read",
                        access -> BANNED_CALLS
                                .matcher(access.getTarget().getFullName())
                                .matches()))
                .orShould()
                .dependOnClassesThat(resideInAnyPackage(packageOf("runtime.real"), packageOf("runtime.sim")))
                .check(PRODUCT);
    }

    @Test
    void everyPackageIsNullMarked() {
        assertThat(PRODUCT.stream()
                        .map(JavaClass::getPackage)
                        .distinct()
                        .filter(each -> !each.isAnnotatedWith(NullMarked.class)))
                .isEmpty();
    }

    private static Set<String> usableBy(String module) {
        Set<String> usable = new TreeSet<>(Set.of(module));
        BELOW.get(module).forEach(lower -> usable.addAll(usableBy(lower)));
        return usable;
    }

    private static String[] packagesOf(Collection<String> modules) {
        return modules.stream().map(ArchitectureTest::packageOf).toArray(String[]::new);
    }

    private static String packageOf(String module) {
        return "dev.millrace." + module + "..";
    }
}
