// Rewrites the tables of versions, regions and instance types from AWS's APIs, with the credentials at hand. It only reads.
// Usage: tsx scripts/refresh-facts.ts [FOLDER], where FOLDER takes the files in place of src/facts.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DescribeRegionsCommand, EC2Client, paginateDescribeInstanceTypes } from "@aws-sdk/client-ec2";
import { EKSClient, paginateDescribeClusterVersions } from "@aws-sdk/client-eks";
import { PricingClient, paginateGetProducts } from "@aws-sdk/client-pricing";
import { Aws, collect } from "../src/cloud/aws.ts";
import { describeInstanceType } from "../src/cloud/catalog.ts";
import { readZones } from "../src/cloud/vpc.ts";
import { PRICES_DATE } from "../src/facts/instance-types.generated.ts";
import { type InstanceType, instanceType, instanceTypeNames } from "../src/facts/instance-types.ts";
import { REGIONS } from "../src/facts/regions.ts";
import { EKS_VERSIONS, type Support } from "../src/facts/versions.ts";

const FACTS = "src/facts";
const PRICED_REGION = "us-east-1";
const folder = process.argv[2] ?? FACTS;
const dayOf = (date: Date): string => date.toISOString().slice(0, 10);
const awsIn = (region: string): Aws => new Aws({ env: process.env, region });
const home = awsIn(PRICED_REGION);

/** One account sees neither other partitions nor regions that it has not enabled, so rows are added and never dropped. */
function writeTable<Row>(file: string, name: string, rows: Record<string, Row>, format: (row: Row) => string): void {
  const lines = Object.entries(rows)
    .sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }))
    .map(([key, row]) => `  "${key}": ${format(row)},\n`);
  const table = new RegExp(`as of [\\d-]+(.*\\nexport const ${name}\\b.*\\n)(?: .*\\n)*`);
  const source = readFileSync(join(FACTS, file), "utf8");
  if (!table.test(source)) throw new Error(`${file} has no dated table ${name}.`);
  writeFileSync(join(folder, file), source.replace(table, `as of ${dayOf(new Date())}$1${lines.join("")}`));
}

async function readVersions(): Promise<Record<string, Support>> {
  const pages = paginateDescribeClusterVersions(
    { client: home.client(EKSClient) },
    { includeAll: true, clusterType: "eks" },
  );
  const versions = await collect(pages, (page) => page.clusterVersions);
  return Object.fromEntries(
    versions.flatMap(({ clusterVersion, endOfStandardSupportDate: standard, endOfExtendedSupportDate: extended }) =>
      standard && extended && extended > new Date()
        ? [[clusterVersion, { standardUntil: dayOf(standard), extendedUntil: dayOf(extended) }]]
        : [],
    ),
  );
}

async function readRegions(): Promise<Record<string, string>> {
  const { Regions = [] } = await home.client(EC2Client).send(new DescribeRegionsCommand({ AllRegions: true }));
  const rows = Regions.map(async ({ RegionName: region = "", OptInStatus }) => {
    const zones = OptInStatus === "not-opted-in" ? [] : await readZones(awsIn(region));
    return [region, zones.map(({ name }) => name.slice(region.length)).join("") || (REGIONS[region] ?? "abc")];
  });
  return Object.fromEntries(await Promise.all(rows));
}

async function readPrices(): Promise<Map<string, number>> {
  const linux = {
    regionCode: PRICED_REGION,
    operatingSystem: "Linux",
    tenancy: "Shared",
    preInstalledSw: "NA",
    capacitystatus: "Used",
    marketoption: "OnDemand",
  };
  const Filters = Object.entries(linux).map(([Field, Value]) => ({ Type: "TERM_MATCH" as const, Field, Value }));
  const products = await collect(
    paginateGetProducts({ client: home.client(PricingClient) }, { ServiceCode: "AmazonEC2", Filters }),
    (page) => page.PriceList,
  );
  return new Map(
    products.map((text) => {
      const { product, terms } = JSON.parse(String(text));
      const [term] = Object.values<{ priceDimensions: Record<string, { pricePerUnit: { USD: string } }> }>(
        terms.OnDemand ?? {},
      );
      return [product.attributes.instanceType, Number(Object.values(term?.priceDimensions ?? {})[0]?.pricePerUnit.USD)];
    }),
  );
}

async function writeInstanceTypes(): Promise<void> {
  const described = await collect(
    paginateDescribeInstanceTypes({ client: home.client(EC2Client) }, {}),
    (page) => page.InstanceTypes,
  );
  const prices = await readPrices().catch((error) => {
    console.error(`The prices stay those of ${PRICES_DATE}: ${error.message}`);
    process.exitCode = 1;
  });
  const known = instanceTypeNames().map((name) => instanceType(name) as InstanceType);
  const types = new Map([...known, ...described.map(describeInstanceType)].map((type) => [type.name, type]));
  const rows = [...types.values()].map((type) =>
    [
      ...[
        type.name,
        type.arch,
        type.vcpus,
        type.memoryMib,
        type.interfaces,
        type.addressesPerInterface,
        type.hypervisor,
      ],
      ...[type.accelerator, type.accelerators, type.efaInterfaces],
      (prices ? prices.get(type.name) : instanceType(type.name)?.usdPerHour) || "",
    ].join(),
  );
  writeFileSync(
    join(folder, "instance-types.generated.ts"),
    `// EC2 instance types and ${PRICED_REGION} on-demand prices, from AWS's APIs on ${dayOf(new Date())}. Types that ${PRICED_REGION} lacks
// keep their earlier figures, which first came from the Karpenter project's generated tables (Apache-2.0).
// type, architecture, vCPUs, MiB, interfaces, addresses per interface, hypervisor, accelerator, count, EFA interfaces, $/hour
export const PRICES_DATE = "${prices ? dayOf(new Date()) : PRICES_DATE}";
export const INSTANCE_TABLE = \`\n${rows.sort().join("\n")}\n\`;\n`,
  );
}

mkdirSync(folder, { recursive: true });
const [versions, regions] = await Promise.all([readVersions(), readRegions(), writeInstanceTypes()]);
writeTable(
  "versions.ts",
  "EKS_VERSIONS",
  { ...EKS_VERSIONS, ...versions },
  (row) => `{ standardUntil: "${row.standardUntil}", extendedUntil: "${row.extendedUntil}" }`,
);
writeTable("regions.ts", "REGIONS", { ...REGIONS, ...regions }, (letters) => `"${letters}"`);
console.error(`Wrote versions.ts, regions.ts and instance-types.generated.ts in ${folder}.`);
