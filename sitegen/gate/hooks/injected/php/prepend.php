<?php
// PHP runs this before each script. It makes PHPUnit write a report for the gate, and leave out the tests that the
// gate names. It defines nothing global, since PHPUnit may back up the globals.

namespace SitegenGate;

use PHPUnit\Framework\TestCase;

final class Run
{
    private $arguments;
    private $report;
    private $ownReport;
    private $leftOut = [];

    public function start(string $folder): void
    {
        // So a runner that a test starts is left alone.
        putenv('SITEGEN_GATE');
        unset($_SERVER['SITEGEN_GATE'], $_ENV['SITEGEN_GATE']);

        $this->arguments = $_SERVER['argv'];
        $name = "$folder/php/" . uniqid('', true);
        file_put_contents("$name.root", getcwd());
        $this->report = "$name.xml";
        $own = $this->take('--log-junit') ?? $this->configuredReport();
        $this->ownReport = $own === null ? null : self::absolute($own, getcwd());
        $this->add("--log-junit=$this->report");
        $this->leaveOut(json_decode(file_get_contents("$folder/left-out.json"), true));
        $_SERVER['argv'] = $this->arguments;
        $_SERVER['argc'] = count($this->arguments);

        $pid = getmypid();
        register_shutdown_function(function () use ($pid) {
            if (getmypid() === $pid && is_file($this->report)) {
                $this->finish();
            }
        });
    }

    private function leaveOut(array $tests): void
    {
        $names = [];
        foreach ($tests as $test) {
            if ($test['root'] === getcwd() && substr($test['file'], -4) === '.php') {
                $this->leftOut[] = $test = ['suite' => strtr($test['suite'], '.', '\\')] + $test;
                $names[] = preg_quote("{$test['suite']}::{$test['name']}", '/');
            }
        }
        if (!$names) {
            return;
        }
        // PHPUnit takes one filter, so the project's own goes into ours. One that names a data set cannot.
        $own = $this->take('--filter') ?? '';
        if (preg_match('~^/(.*)/([imsu]*)$~s', $own, $parts)) {
            $pattern = '(?' . str_replace('u', '', $parts[2]) . ":$parts[1])";
        } elseif (!preg_match('~[#@]|^[^\w\\\\(:^]~', $own) && @preg_match($own, '') === false) {
            $pattern = '(?i:' . str_replace('/', '\/', $own) . ')';
        } else {
            $this->add("--filter=$own");
            return;
        }
        $this->add('--filter=/\A(?!(?:' . implode('|', $names) . ")\\z)(?s:.*?)$pattern/");
    }

    private function finish(): void
    {
        if ($this->ownReport !== null) {
            is_dir(dirname($this->ownReport)) || mkdir(dirname($this->ownReport), 0777, true);
            file_put_contents($this->ownReport, file_get_contents($this->report));
        }
        $report = new \DOMDocument();
        $objection = @$report->load($this->report) ? $this->objection($report) : 'PHPUnit ended before its last test.';
        if ($objection !== null) {
            register_shutdown_function(function () use ($objection) { // after the project's own
                file_put_contents('php://stderr', "\nsitegen gate: $objection\n");
                exit(255);
            });
        }
    }

    // Returns what else the filter may have kept from running.
    private function objection(\DOMDocument $report): ?string
    {
        $hasPhpt = is_file(dirname($this->report) . '/has-phpt');
        if ($this->leftOut && $hasPhpt && (int) \PHPUnit\Runner\Version::id() >= 10) {
            return 'a filter makes PHPUnit drop the .phpt tests. Skip the disabled test in its source.';
        }
        $classesThatRan = [];
        foreach ($report->getElementsByTagName('testcase') as $case) {
            $classesThatRan[$case->getAttribute('class')] = true;
        }
        foreach ($this->leftOut as ['suite' => $class, 'name' => $name]) {
            if (!class_exists($class, false)) {
                continue;
            }
            if (!isset($classesThatRan[$class]) && self::hasClassHooks(new \ReflectionClass($class))) {
                return "without $name, the set-up and teardown of $class did not run. Skip the test in its source.";
            }
            if ($dependent = self::dependentOf($class, strtok($name, ' '))) {
                return "$dependent depends on $name, and so did not run. Skip both in their source.";
            }
        }
        return null;
    }

    private static function hasClassHooks(\ReflectionClass $class): bool
    {
        foreach ($class->getMethods(\ReflectionMethod::IS_STATIC) as $method) {
            $isOwn = $method->class !== TestCase::class;
            if ($isOwn && preg_match('/(before|after)Class/i', $method->name . self::annotations($method))) {
                return true;
            }
        }
        return false;
    }

    private static function dependentOf(string $class, string $name): ?string
    {
        $short = preg_quote((new \ReflectionClass($class))->getShortName(), '/');
        foreach (get_declared_classes() as $other) {
            if (!is_subclass_of($other, TestCase::class)) {
                continue;
            }
            $target = "\\b$short(::class|::$name|\$)" . ($other === $class ? "|\\b$name" : '');
            $reflection = new \ReflectionClass($other);
            foreach ($reflection->getMethods() as $method) {
                $annotations = $reflection->getDocComment() . "\n" . self::annotations($method);
                if (preg_match("/(@d|\\\\D)epends.*($target)\\b/m", $annotations)) {
                    return "$other::$method->name";
                }
            }
        }
        return null;
    }

    // Returns its comment, and a line such as `Attributes\DependsExternal ATest::testA` for each of PHPUnit's attributes.
    private static function annotations(\ReflectionMethod $method): string
    {
        $lines = [$method->getDocComment()];
        foreach (PHP_MAJOR_VERSION >= 8 ? $method->getAttributes() : [] as $attribute) {
            if (strpos($attribute->getName(), 'PHPUnit\\') === 0) {
                $lines[] = $attribute->getName() . ' ' . implode('::', array_filter($attribute->getArguments(), 'is_string'));
            }
        }
        return implode("\n", $lines);
    }

    // Returns the report that phpunit.xml asks for, which --log-junit overrides.
    private function configuredReport(): ?string
    {
        if (array_intersect(['--no-configuration', '--no-logging'], $this->arguments)) {
            return null;
        }
        $probe = clone $this;
        $given = self::absolute($probe->take('--configuration') ?? $probe->take('-c') ?? '.', getcwd());
        foreach ([$given, "$given/phpunit.xml", "$given/phpunit.dist.xml", "$given/phpunit.xml.dist"] as $file) {
            $config = new \DOMDocument();
            if (is_file($file) && @$config->load($file)) {
                $query = 'string(//logging/junit/@outputFile | //logging/log[@type="junit"]/@target)';
                $path = (new \DOMXPath($config))->evaluate($query);
                return $path === '' ? null : self::absolute($path, dirname($file));
            }
        }
        return null;
    }

    // Removes an option from the arguments, and returns its value.
    private function take(string $option): ?string
    {
        $value = null;
        $start = strlen($option) === 2 ? $option : "$option=";
        for ($at = 1; $at < count($this->arguments); $at++) {
            if ($this->arguments[$at] === $option) {
                $value = array_splice($this->arguments, $at--, 2)[1] ?? null;
            } elseif (strpos($this->arguments[$at], $start) === 0) {
                $value = substr(array_splice($this->arguments, $at--, 1)[0], strlen($start));
            }
        }
        return $value;
    }

    private function add(string $argument): void
    {
        array_splice($this->arguments, 1, 0, [$argument]);
    }

    private static function absolute(string $path, string $from): string
    {
        return preg_match('~^([/\\\\]|\w+:)~', $path) ? $path : "$from/$path";
    }
}

// Returns the file that PHP would have prepended without the gate.
function ownPrepend(): string
{
    $own = '';
    foreach (array_map('trim', explode(',', php_ini_loaded_file() . ',' . php_ini_scanned_files())) as $ini) {
        if ($ini !== '' && basename($ini) !== 'sitegen-gate.ini') {
            $own = @parse_ini_file($ini)['auto_prepend_file'] ?? $own;
        }
    }
    return $own;
}

if (preg_match('/^phpunit(-[\d.]+)?(\.phar)?$/', basename($_SERVER['argv'][0] ?? '')) && is_dir(getenv('SITEGEN_GATE') . '/php')) {
    (new Run())->start(getenv('SITEGEN_GATE'));
}
if (ownPrepend() !== '') {
    require ownPrepend();
}
