import java.io.File;
import java.lang.reflect.*;
import java.nio.file.Files;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/**
 * A Maven extension. It lets the build go on when Surefire or Failsafe fails for disabled tests alone.
 * It is compiled without Maven's classes, and so calls them by reflection.
 */
public class SitegenGate extends org.apache.maven.eventspy.AbstractEventSpy {
    // Surefire's whole message when tests failed and nothing else did. A crash, a timeout or a limit on flakes alters it.
    private static final Pattern ONLY_TESTS_FAILED = Pattern.compile(
        "(There are test failures\\.)?\\s+(Please refer to|See) .* for the individual test results\\."
        + "(\\s+(Please refer to|See) dump files .*)?\\s*");
    private static final int PASSED = 0, MUTED = 10; // exit codes of the shim in hooks/maven.py

    // By reports folder. Failsafe runs the tests in one goal, and fails in a later one.
    private final Map<File, Integer> verdicts = new ConcurrentHashMap<>();
    private final File folder = new File(System.getenv().getOrDefault("SITEGEN_GATE", ""), "maven");

    public void onEvent(Object event) throws Exception {
        boolean isOfBuild = event.getClass().getSimpleName().endsWith("ExecutionEvent");
        if (!isOfBuild || !call(event, "getType").toString().equals("SessionStarted")) return;
        if (!new File(folder, "shim").isFile()) return;
        Object container = call(call(event, "getSession"), "getContainer");
        Object executor = call(container, "lookup", "org.apache.maven.lifecycle.internal.MojoExecutor");
        Field field = executor.getClass().getDeclaredField("pluginManager");
        field.setAccessible(true);
        Object manager = field.get(executor);
        Class<?> type = field.getType();
        field.set(executor, Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type},
            (proxy, method, arguments) -> invoke(manager, method, arguments)));
    }

    private Object invoke(Object manager, Method method, Object[] arguments) throws Throwable {
        Goal goal = method.getName().equals("executeMojo") ? testGoal(arguments[0], arguments[1]) : null;
        Object result = null;
        Throwable failure = null;
        try {
            result = method.invoke(manager, arguments);
        } catch (InvocationTargetException thrown) {
            failure = thrown.getCause();
        }
        boolean isForgiven = goal != null && goal.forgives(failure);
        if (failure != null && !isForgiven) throw failure;
        return result;
    }

    private Goal testGoal(Object session, Object execution) {
        try {
            String name = call(execution, "getArtifactId") + ":" + call(execution, "getGoal");
            boolean runsTests = name.matches("maven-(surefire-plugin:test|failsafe-plugin:(integration-test|verify))");
            return runsTests ? new Goal(session, execution) : null;
        } catch (Exception error) {
            System.err.println("sitegen gate cannot reach into this Maven: " + error);
            return null;
        }
    }

    private class Goal {
        final Object session, project;
        final File reports;
        final Map<File, Long> before;
        final boolean isVerify, readsOtherResults;

        Goal(Object session, Object execution) throws Exception {
            this.session = session;
            project = call(session, "getCurrentProject");
            isVerify = call(execution, "getGoal").equals("verify");
            Object settings = call(execution, "getConfiguration");
            readsOtherResults = call(settings, "getChild", "summaryFiles") != null;

            Object evaluator = Class.forName("org.apache.maven.plugin.PluginParameterExpressionEvaluator")
                .getConstructor(session.getClass(), execution.getClass()).newInstance(session, execution);
            Object setting = call(settings, "getChild", "reportsDirectory");
            Object path = call(setting, "getValue");
            if (path == null) path = call(setting, "getAttribute", "default-value");
            reports = (File) call(evaluator, "alignToBaseDirectory", new File(call(evaluator, "evaluate", path).toString()));
            before = reportTimes();

            // The tests after a disabled one must run. Any other failure fails the goal all the same.
            Object limit = call(settings, "getChild", "skipAfterFailureCount");
            if (limit != null) {
                call(limit, "setValue", "0");
                call(execution, "setConfiguration", settings);
            }
        }

        boolean forgives(Throwable failure) {
            try {
                int verdict = isVerify ? verdicts.getOrDefault(reports, PASSED) : judgeNewReports();
                verdicts.merge(reports, verdict, (old, next) -> old == PASSED || (old == MUTED && next != PASSED) ? next : old);
                if (failure == null || verdict != MUTED || readsOtherResults || !isOfTestsAlone(failure)) return false;
                // Or the build cache extension would store the module as one that passed.
                ((Properties) call(session, "getUserProperties")).setProperty("maven.build.cache.skipSave", "true");
                System.out.println("sitegen gate: only disabled tests failed, so the build goes on.");
                return true;
            } catch (Exception error) {
                verdicts.put(reports, -1);
                System.err.println("sitegen gate cannot read the reports in " + reports + ": " + error);
                return false;
            }
        }

        int judgeNewReports() throws Exception {
            List<String> lines = new ArrayList<>();
            reportTimes().forEach((file, time) -> {
                if (!time.equals(before.get(file))) lines.add(file.getPath());
            });
            if (lines.isEmpty()) return PASSED;
            File list = File.createTempFile("reports", ".txt", folder);
            Files.write(list.toPath(), lines);
            List<String> command = new ArrayList<>(Files.readAllLines(new File(folder, "shim").toPath()));
            command.addAll(Arrays.asList(call(project, "getBasedir").toString(), list.getPath()));
            for (String library : Arrays.asList("org.testng:testng", "org.spockframework:spock-core")) {
                if (((Map<?, ?>) call(project, "getArtifactMap")).containsKey(library)) command.add(library);
            }
            return new ProcessBuilder(command).inheritIO().start().waitFor();
        }

        Map<File, Long> reportTimes() {
            Map<File, Long> times = new HashMap<>();
            File[] files = reports.listFiles((parent, name) -> name.startsWith("TEST-") && name.endsWith(".xml"));
            for (File file : files == null ? new File[0] : files) times.put(file, file.lastModified());
            return times;
        }
    }

    private static boolean isOfTestsAlone(Throwable failure) {
        return failure.getClass().getSimpleName().equals("MojoFailureException")
            && failure.getCause() == null
            && ONLY_TESTS_FAILED.matcher(String.valueOf(failure.getMessage())).matches();
    }

    private static Object call(Object target, String name, Object... arguments) throws Exception {
        for (Method method : target.getClass().getMethods()) {
            Class<?>[] types = method.getParameterTypes();
            boolean fits = method.getName().equals(name) && types.length == arguments.length;
            if (fits && (types.length == 0 || types[0].isInstance(arguments[0]))) {
                method.setAccessible(true);
                return method.invoke(target, arguments);
            }
        }
        throw new NoSuchMethodException(name);
    }
}
