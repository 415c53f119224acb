gradle:
  command: gradle --console=plain test
  own: {command: gradle --console=plain test, report: build/test-results/test/*.xml}
  passes: ""
  fails: throw new IllegalStateException("no till");
  files:
    settings.gradle: rootProject.name = "till"
    build.gradle: |
      allprojects {
        apply plugin: "java"
        dependencies {
          testImplementation fileTree("/usr/share/java") {
            include "junit-jupiter-api.jar", "junit-jupiter-engine.jar", "junit-jupiter-params.jar", "opentest4j.jar",
              "junit-platform-commons.jar", "junit-platform-engine.jar", "junit-platform-launcher.jar", "apiguardian-api.jar"
          }
        }
        test.useJUnitPlatform()
      }
      if (file("more.gradle").exists()) apply from: "more.gradle"
    src/test/java/com/acme/ATest.java: |
      package com.acme;
      import org.junit.jupiter.api.*;
      class ATest {
        @Test void flaky() throws Exception { BODY }
        @Test void steady() {}
        @Test void unfit() { Assumptions.assumeTrue(false); }
      }
  cases:
    other: &other
      files:
        src/test/java/com/acme/BTest.java: &broken "package com.acme; class BTest { @org.junit.jupiter.api.Test void b() { throw new Error(); } }"
    namesake: {files: {src/test/java/com/other/ATest.java: "package com.other; class ATest { @org.junit.jupiter.api.Test void flaky() { throw new Error(); } }"}}
    namesake-module:
      files:
        settings.gradle: include "later"
        later/src/test/java/com/acme/ATest.java: "package com.acme; class ATest { @org.junit.jupiter.api.Test void flaky() { throw new Error(); } }"
    bail: {flags: --fail-fast, truth: green}
    bail-hides: {files: {more.gradle: test.failFast = true, src/test/java/com/acme/BTest.java: *broken}}
    rows:
      files:
        src/test/java/com/acme/BTest.java: |
          package com.acme;
          class BTest {
            @org.junit.jupiter.api.RepeatedTest(2) void a() { throw new Error(); }
            @org.junit.jupiter.api.RepeatedTest(2) void b() {}
          }
    class-teardown:
      files:
        src/test/java/com/acme/ATest.java: |
          package com.acme;
          import org.junit.jupiter.api.*;
          class ATest { @Test void flaky() { BODY } @AfterAll static void down() { throw new Error(); } }
    later-task:
      command: gradle test publish && test -e published
      files: {more.gradle: "task publish { dependsOn test; doLast { file('published').text = '' } }"}
      truth: green
    later-task-fails: {flags: lint, files: {more.gradle: "task lint { mustRunAfter test; doLast { throw new GradleException('no') } }"}}
    no-publishing:
      command: gradle test publish; test -e published
      files:
        more.gradle: "task publish { dependsOn test; doLast { file('published').text = '' } }"
        src/test/java/com/acme/BTest.java: *broken
    other-crashes: {files: {src/test/java/com/acme/BTest.java: "package com.acme; class BTest { @org.junit.jupiter.api.Test void b() { System.exit(1); } }"}}
    crash: {fails: Thread.sleep(200); System.exit(1);, truth: green}
    crash-hides: {<<: *other, fails: Thread.sleep(200); System.exit(0);}
    hang: {fails: Thread.sleep(600000);, timeout: 2, truth: green}
    parallel: {files: {more.gradle: test.maxParallelForks = 2, src/test/java/com/acme/BTest.java: "package com.acme; class BTest { @org.junit.jupiter.api.Test void b() {} }"}, truth: green}
    configuration-cache: {command: gradle --configuration-cache test && gradle --configuration-cache test, truth: green}
    # Green only if the second build runs `flaky` again, as it does not after a pass.
    not-cached:
      command: >-
        gradle --build-cache test && rm ran && gradle --build-cache test && gradle clean && rm ran &&
        gradle --build-cache test && rm ran || test -e passes
      files: {more.gradle: "test.inputs.property('place', projectDir.path)"}
      passes: new java.io.File("passes").createNewFile();
      fails: new java.io.File("ran").createNewFile(); throw new IllegalStateException("no till");
      truth: green

maven:
  command: mvn -B test
  own: {command: mvn -B test, report: target/surefire-reports/*.xml}
  like: jvm/billing/pom.xml
  passes: ""
  fails: throw new IllegalStateException("no till");
  files:
    .mvn/maven.config: "-o\n-Dmaven.repo.local=TOOLS/m2\n-Dsurefire.runOrder=alphabetical"
    src/test/java/com/acme/ATest.java: |
      package com.acme;
      public class ATest {
        @org.junit.Test public void flaky() throws Exception { BODY }
        @org.junit.Test public void steady() {}
      }
  cases:
    other: &another
      files:
        src/test/java/com/acme/BTest.java: &broken4 "package com.acme; public class BTest { @org.junit.Test public void b() { throw new Error(); } }"
    namesake: {files: {src/test/java/com/other/ATest.java: "package com.other; public class ATest { @org.junit.Test public void flaky() { throw new Error(); } }"}}
    namesake-module:
      command: mvn -B -f top test
      files:
        top/pom.xml: |
          <project><modelVersion>4.0.0</modelVersion><groupId>com.acme</groupId><artifactId>top</artifactId><version>1</version>
          <packaging>pom</packaging><modules><module>..</module><module>../later</module></modules></project>
        later/pom.xml: |
          <project><modelVersion>4.0.0</modelVersion><groupId>com.acme</groupId><artifactId>later</artifactId><version>1</version>
          <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
          <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
          <build><plugins>
            <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
            <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version></plugin>
            <plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version></plugin>
          </plugins></build></project>
        later/src/test/java/com/acme/ATest.java: "package com.acme; public class ATest { @org.junit.Test public void flaky() { throw new Error(); } }"
    bail: {flags: -Dsurefire.skipAfterFailureCount=1, truth: green}
    bail-hides: {<<: *another, flags: -Dsurefire.skipAfterFailureCount=1}
    retries: {flags: -Dsurefire.rerunFailingTestsCount=2, truth: green}
    excluded: {<<: *another, flags: "-Dtest='!BTest,*Test'", truth: green}
    later-goal: {command: &package "mvn -B test org.apache.maven.plugins:maven-jar-plugin:3.3.0:jar; test -e target/billing-1.jar", truth: green}
    no-publishing: {<<: *another, command: *package}
    later-goal-fails: {flags: "resources:copy-resources"}  # which lacks its parameters
    class-setup: {files: {src/test/java/com/acme/BTest.java: "package com.acme; public class BTest { @org.junit.BeforeClass public static void up() { throw new Error(); } @org.junit.Test public void b() {} }"}}
    other-crashes: {files: {src/test/java/com/acme/BTest.java: "package com.acme; public class BTest { @org.junit.Test public void b() { System.exit(0); } }"}}
    other-hangs:
      flags: -Dsurefire.timeout=3
      files: {src/test/java/com/acme/BTest.java: "package com.acme; public class BTest { @org.junit.Test public void b() throws Exception { Thread.sleep(8000); } }"}
    crash: {fails: System.exit(1);, truth: green, gate: red}
