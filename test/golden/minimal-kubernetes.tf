# ---- versions.tf

# Written by Slipway for the cluster hello. It runs without Slipway, on OpenTofu or Terraform.
terraform {
  required_version = ">= 1.10"

  required_providers {
    helm = {
      source  = "hashicorp/helm"
      version = "3.1.2"
    }
    kubernetes = {
      source  = "hashicorp/kubernetes"
      version = "3.1.0"
    }
  }

  # Name the bucket with: init -backend-config=bucket=NAME
  backend "s3" {
    key          = "us-west-2/hello/kubernetes.tfstate"
    region       = "us-west-2"
    encrypt      = true
    use_lockfile = true
  }
}

# ---- outputs.tf

output "slipway" {
  description = "The config and lock that this stack was compiled from."
  value       = file("${path.module}/slipway.json")
  sensitive   = true
}

# ---- variables.tf

variable "state_bucket" {
  description = "The bucket with the aws stack's state."
  type        = string
}

variable "token_command" {
  description = "A command that prints an ExecCredential. A fixed token would expire in the middle of a long run."
  type        = list(string)
  default = [
    "aws",
    "eks",
    "get-token",
    "--output",
    "json",
    "--region",
    "us-west-2",
    "--cluster-name",
    "hello",
  ]
}

variable "proxy_url" {
  description = "A proxy that can reach the Kubernetes API."
  type        = string
  default     = null
}

# ---- providers.tf

data "terraform_remote_state" "aws" {
  backend = "s3"
  config = {
    bucket       = var.state_bucket
    key          = "us-west-2/hello/aws.tfstate"
    region       = "us-west-2"
    encrypt      = true
    use_lockfile = true
  }
}

provider "kubernetes" {
  host                   = data.terraform_remote_state.aws.outputs.endpoint
  cluster_ca_certificate = base64decode(data.terraform_remote_state.aws.outputs.certificate_authority)
  proxy_url              = var.proxy_url
  ignore_labels = [
    "^(([^s]|$)|s([^l]|$)|sl([^i]|$)|sli([^p]|$)|slip([^w]|$)|slipw([^a]|$)|slipwa([^y]|$)|slipway([^/]|$))",
  ]
  ignore_annotations = [
    "^(([^s]|$)|s([^l]|$)|sl([^i]|$)|sli([^p]|$)|slip([^w]|$)|slipw([^a]|$)|slipwa([^y]|$)|slipway([^/]|$))",
  ]

  exec {
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = var.token_command[0]
    args        = slice(var.token_command, 1, length(var.token_command))
  }
}

provider "helm" {
  kubernetes = {
    host                   = data.terraform_remote_state.aws.outputs.endpoint
    cluster_ca_certificate = base64decode(data.terraform_remote_state.aws.outputs.certificate_authority)
    proxy_url              = var.proxy_url
    exec = {
      api_version = "client.authentication.k8s.io/v1beta1"
      command     = var.token_command[0]
      args        = slice(var.token_command, 1, length(var.token_command))
    }
  }
}

# ---- storage.tf

resource "kubernetes_storage_class_v1" "gp3" {
  storage_provisioner    = "ebs.csi.aws.com"
  reclaim_policy         = "Delete"
  volume_binding_mode    = "WaitForFirstConsumer"
  allow_volume_expansion = true
  parameters = {
    type      = "gp3"
    encrypted = "true"
  }

  metadata {
    name = "gp3"
    annotations = {
      "storageclass.kubernetes.io/is-default-class" = "true"
      "slipway/cluster"                             = "hello"
    }
    labels = {
      "slipway/managed" = "true"
    }
  }
}
