phpunit:
  command: phpunit tests
  own: {command: phpunit --log-junit out.xml tests, report: out.xml}
  passes: ""
  fails: throw new \RuntimeException("no till");
  files:
    tests/ATest.php: |
      <?php namespace App;
      class ATest extends \PHPUnit\Framework\TestCase {
        function testFlaky() { $this->assertTrue(true); BODY }
        function testSteady() { $this->assertTrue(true); }
      }
  cases:
    other: &other
      files:
        tests/BTest.php: &broken <?php class BTest extends \PHPUnit\Framework\TestCase { function testB() { $this->fail(); } }
    assertion: {fails: "$this->assertSame(1, 2);", truth: green}
    namesake:
      flags: --stop-on-failure
      files:
        tests/other/ATest.php: <?php namespace Other; class ATest extends \PHPUnit\Framework\TestCase { function testFlaky() { $this->fail(); } }
    bail: {flags: --stop-on-failure, truth: green}
    bail-hides: {files: {phpunit.xml: <phpunit stopOnFailure="true"/>, tests/BTest.php: *broken}}
    filter: {<<: *other, flags: --filter atest, truth: green}
    filter-pattern: {<<: *other, flags: "--filter='/Flaky|Steady$/'", truth: green}
    filter-hides: {<<: *other, flags: "--stop-on-failure --filter 'Flaky|testB'"}
    configured-report:
      command: phpunit tests && grep -q testSteady out/own.xml
      files: {phpunit.xml: <phpunit><logging><junit outputFile="out/own.xml"/></logging></phpunit>}
      truth: green
    own-prepend:
      command: PHPRC=php.ini phpunit tests && test -e prepended
      files: {php.ini: auto_prepend_file = first.php, first.php: '<?php touch("prepended");'}
      truth: green
    dependent:
      files:
        tests/ATest.php: |
          <?php namespace App;
          class ATest extends \PHPUnit\Framework\TestCase {
            function testFlaky() { $this->assertTrue(true); BODY }
            /** @depends testFlaky */
            #[\PHPUnit\Framework\Attributes\Depends('testFlaky')]
            function testLater() { $this->fail(); }
          }
    class-setup:
      files:
        tests/ATest.php: |
          <?php namespace App;
          class ATest extends \PHPUnit\Framework\TestCase {
            static function setUpBeforeClass(): void { throw new \Exception(); }
            function testFlaky() { BODY }
          }
    fatal-at-exit: {files: {tests/BTest.php: "<?php register_shutdown_function(function () { ini_set('memory_limit', '32M'); str_repeat('x', 1 << 30); });\nclass BTest extends \\PHPUnit\\Framework\\TestCase { function testB() { $this->assertTrue(true); } }"}}
    other-crashes:
      files:
        tests/BTest.php: <?php class BTest extends \PHPUnit\Framework\TestCase { function testB() { exit(1); } }
    crash: {fails: exit(1);, truth: green, gate: red}
    crash-hides: {<<: *other, fails: exit(0);}
